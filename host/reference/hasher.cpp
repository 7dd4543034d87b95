#include "host/reference/hasher.hpp"

#include <stdexcept>

namespace hashgrove::reference {
namespace {

const char* openssl_name(HashId hash) {
  switch (hash) {
    case HashId::sha256:
      return "SHA2-256";
    case HashId::sha512:
      return "SHA2-512";
    case HashId::shake128:
      return "SHAKE-128";
    case HashId::shake256:
      return "SHAKE-256";
  }
  throw std::invalid_argument("there is no such hash");
}

}  // namespace

Hasher::Hasher(HashId hash, std::size_t n)
    : n_(n),
      digest_(check_openssl(EVP_MD_fetch(nullptr, openssl_name(hash), nullptr), "loading a hash")),
      extendable_(EVP_MD_xof(digest_.get()) == 1),
      context_(check_openssl(EVP_MD_CTX_new(), "loading a hash")) {}

Value Hasher::operator()(std::initializer_list<ByteView> parts) {
  bool ok = EVP_DigestInit_ex2(context_.get(), digest_.get(), nullptr) == 1;
  for (const ByteView part : parts)
    ok = ok && EVP_DigestUpdate(context_.get(), part.data(), part.size()) == 1;
  Value result{};
  ok = ok && (extendable_ ? EVP_DigestFinalXOF(context_.get(), result.data(), n_)
                          : EVP_DigestFinal_ex(context_.get(), result.data(), nullptr)) == 1;
  check_openssl(ok, "hashing");
  return result;
}

}  // namespace hashgrove::reference
