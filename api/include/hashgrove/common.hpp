// What all of the interface shares.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hashgrove::api {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;
using Path = std::filesystem::path;

/// The library throws these and std::bad_alloc, and passes on what a caller's own function throws. A message
/// names the input, the cause and the remedy, and never holds a secret.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
/// The request, or a file that it names, cannot be used.
struct InputError : Error {
  using Error::Error;
};
struct WrongPassphrase : InputError {
  using InputError::InputError;
};
/// A disk, a device or a library failed.
struct MachineError : Error {
  using Error::Error;
};
/// Two computations that must agree did not. Nothing that depends on them was released.
struct MismatchError : Error {
  using Error::Error;
};

struct KeyInfo {
  std::string id;
  std::string params;  ///< the set's canonical name
  Bytes public_key;    ///< as its standard encodes it; LMS is in HSS form
};

/// Where to hash.
struct Hardware {
  std::string backend = "auto";  ///< as `hashgrove backends` lists them
  unsigned threads = 0;          ///< 0 follows OMP_NUM_THREADS and the CPU affinity
};

/// Its own copy of one line of UTF-8, which is wiped when the last object that shares it goes.
class Passphrase {
 public:
  /// An InputError if it is empty, past the limit, or has control characters.
  explicit Passphrase(std::string_view text);

 private:
  friend struct Boundary;
  std::shared_ptr<const void> held_;
};

/// Hears what a person should, such as that a GPU was dropped or a damaged cache rebuilt. Calls may come from
/// any thread.
using Warn = std::function<void(const std::string& sentence)>;

/// Such as "0.1.0".
std::string version();

}  // namespace hashgrove::api
