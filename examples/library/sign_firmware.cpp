// Makes a key for each of three devices in a new folder, and signs a file with one of them.
#include <hashgrove/hashgrove.hpp>
#include <iostream>

namespace hg = hashgrove::api;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: sign_firmware NEW-FOLDER FILE\n";
    return 2;
  }
  const hg::Path folder = argv[1];
  const hg::Path image = argv[2];

  hg::make_identity(folder / "identity.pem");
  const hg::BatchResult batch =
      hg::make_batch(folder / "keys", {.params = "LMS_SHA256_H10_W4",
                                       .ids = {"sensor", "gateway", "camera"},
                                       .recipients = {folder / "identity.pem.pub"}});
  if (!batch.complete()) throw std::runtime_error("the batch is incomplete");
  std::cout << "Made " << batch.made << " keys.\n";

  // The ledger is the user's default one. It must never lie where it would be backed up with the keys.
  const hg::KeyAccess access{.key = folder / "keys/sensor.key", .identity = folder / "identity.pem"};
  hg::activate_unused(access);  // once, since the key is new
  const hg::Signature signature = hg::Signer(access).sign_file(image);

  const bool valid = hg::verify_file(folder / "keys/sensor.pub", image, signature.bytes);
  std::cout << "The signature of " << signature.bytes.size() << " bytes is " << (valid ? "valid" : "invalid")
            << ".\n";
  return valid ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "sign_firmware: " << error.what() << '\n';
  return 2;
}
