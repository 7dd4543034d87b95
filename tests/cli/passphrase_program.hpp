// The program with passphrases in the files `pass` and `other`.
#pragma once

#include "tests/cli/signing_program.hpp"

namespace hashgrove::testing {

class PassphraseProgram : public SigningProgram {
 protected:
  PassphraseProgram() {
    write_text(scratch / "pass", "caf\u00e9 au lait\n");
    write_text(scratch / "other", "green tea\n");
  }

  Words with_pass = {"--passphrase-file", "pass"};
  Words with_other = {"--passphrase-file", "other"};
  Words cheaply = {"--kdf-memory", "96k"};
  Words to_pass = with_pass + cheaply;
};

}  // namespace hashgrove::testing
