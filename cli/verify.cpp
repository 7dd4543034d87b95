#include "cli/key_use.hpp"
#include "host/formats/public_keys.hpp"
#include "host/limits.hpp"
#include "host/schemes/table.hpp"
#include "host/util/text.hpp"

namespace hashgrove::cli {
namespace {

Family family_named(const std::string& name) {
  std::string plain = plain_spelling(name);
  std::erase_if(plain, [](char c) { return c == '_' || c == '^'; });
  if (plain == "XMSS") return Family::xmss;
  if (plain == "XMSSMT") return Family::xmss_mt;
  if (plain == "HSS" || plain == "LMS") return Family::hss;
  if (plain == "SLHDSA") return Family::slh_dsa;
  throw InputError("unknown family " + in_quotes(name) + "; choose xmss, xmss-mt or hss");
}

}  // namespace

Exit run(const VerifyOptions& options, Console& console) {
  require_one_reader_of_standard_input({options.public_key, options.file, options.signature});
  if (options.backend == "cuda")
    throw InputError("verifying is too little work for a GPU; choose a CPU back end");
  PublicKeyHints hints{.bare = options.form.bare};
  if (options.family) hints.family = family_named(*options.family);
  if (options.set) hints.set = find_parameter_set(*options.set);
  const PublicKey key = read_public_key(input_path(options.public_key), hints);
  const Message message = Message::stream(input_path(options.file));
  Verdict verdict{false};
  try {
    verdict = verify(key, message, read_file(input_path(options.signature), limits::signature_bytes),
                     form_of(options.form), *open_chain_backend(options.backend));
  } catch (const FileTooLarge&) {
    verdict.reason = "it is far too long to be one";
  }

  JsonFields fields = {{"valid", verdict.valid}};
  if (verdict.index) fields.emplace_back("index", std::to_string(*verdict.index));
  if (!verdict.valid) fields.emplace_back("reason", verdict.reason);
  console.result(fields, verdict.valid
                             ? "OK: the signature is valid" +
                                   (verdict.index ? ", with index " + std::to_string(*verdict.index) : "") +
                                   "."
                             : "FAILED: the signature is invalid: " + verdict.reason + ".");
  return verdict.valid ? Exit::done : Exit::answer_is_no;
}

}  // namespace hashgrove::cli
