#include "hashgrove/common.hpp"

#include <new>

#include "api/boundary.hpp"
#include "host/util/text.hpp"

namespace hashgrove::api {

void Boundary::rethrow_as_public() {
  try {
    throw;
  } catch (const FromCaller& passed) {
    std::rethrow_exception(passed.error);
  } catch (const Error&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const hashgrove::WrongPassphrase& error) {
    throw WrongPassphrase(error.what());
  } catch (const hashgrove::InputError& error) {
    throw InputError(error.what());
  } catch (const hashgrove::MismatchError& error) {
    throw MismatchError(error.what());
  } catch (const std::exception& error) {
    throw MachineError(error.what());
  }
}

Path nonempty(const Path& path, const char* what) {
  if (path.empty()) throw InputError(std::string("the path of ") + what + " is empty");
  return path;
}

Passphrase::Passphrase(std::string_view text)
    : held_(guarded([&] { return std::make_shared<const hashgrove::Passphrase>(as_bytes(text)); })) {}

std::string version() { return HASHGROVE_VERSION; }

}  // namespace hashgrove::api
