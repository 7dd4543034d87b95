// Where the library's own types become the public ones, which can then stay as they are while those change.
#pragma once

#include <filesystem>
#include <optional>

#include "hashgrove/common.hpp"
#include "host/limits.hpp"
#include "host/passphrase/passphrase.hpp"
#include "host/util/text.hpp"

namespace hashgrove::api {

/// Returns work(), with public exceptions in place of the library's.
template <class Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const hashgrove::WrongPassphrase& error) {
    throw WrongPassphrase(error.what());
  } catch (const hashgrove::InputError& error) {
    throw InputError(error.what());
  } catch (const hashgrove::MismatchError& error) {
    throw MismatchError(error.what());
  } catch (const hashgrove::MachineError& error) {
    throw MachineError(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw MachineError(error.what());
  }
}

inline std::optional<hashgrove::Passphrase> passphrase_of(Passphrase given) {
  return given ? std::optional(hashgrove::Passphrase(as_bytes(*given))) : std::nullopt;
}

inline unsigned threads_of(const Hardware& hardware) {
  if (hardware.threads > limits::threads)
    throw InputError("the limit is " + counted(limits::threads, "thread"));
  return hardware.threads;
}

}  // namespace hashgrove::api
