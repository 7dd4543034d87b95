#include "tests/cli/program.hpp"

namespace hashgrove::testing {
namespace {

class Tools : public Program {
 protected:
  Tools() { launcher = {}; }
};
using SlowInstallation = Tools;

TEST_F(SlowInstallation, ServesAProgramOutsideTheCheckoutAfterBeingMoved) {
  // Naming the components leaves the manifest of a real installation alone.
  for (const char* component : {"library", "extras"})
    expect({paths::cmake, "--install", paths::build, "--component", component, "--prefix", scratch / "first"},
           0);
  const std::filesystem::path prefix = scratch / "my prefix";
  rename(scratch / "first", prefix);
  for (const char* file :
       {"share/hashgrove/proto/hashgrove/v1/service.proto", "share/bash-completion/completions/hashgrove",
        "share/zsh/site-functions/_hashgrove", "share/fish/vendor_completions.d/hashgrove.fish",
        "share/doc/hashgrove/LICENSE", "share/doc/hashgrove/proto/hashgrove/v1/service.proto"})
    EXPECT_GT(read_text(prefix / file).size(), 1000U) << file;

  expect({paths::cmake, "-S", prefix / "share/doc/hashgrove/examples/library", "-B", "example", "-G",
          paths::cmake_generator, std::string("-DCMAKE_MAKE_PROGRAM=") + paths::make,
          std::string("-DCMAKE_CXX_COMPILER=") + paths::compiler, "-DCMAKE_PREFIX_PATH=" + prefix.native()},
         0);
  expect({paths::cmake, "--build", "example"}, 0);
  expect({"example/sign_firmware", "made", "example/sign_firmware"}, 0,
         "Made 3 keys.\nThe signature of 2512 bytes is valid.");
  expect({prefix / "bin/hashgrove", "check", "made/keys", "--identity", "made/identity.pem"}, 0, "3 rebuilt");
  expect({prefix / "bin/hashgrove", "token", "new.token"}, HASHGROVE_HAS_SERVER ? 0 : 3,
         HASHGROVE_HAS_SERVER ? "token_sha256" : "cannot run");
}

TEST_F(Tools, BashCompletesCommandsOptionsAndValues) {
  const auto offers = [&](const Words& typed) {
    Words command = {"bash", "-c",
                     R"(source <("$0" completions bash); COMP_WORDS=(hashgrove "$@"); COMP_CWORD=$#
        _hashgrove hashgrove "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo -n "${COMPREPLY[*]}")",
                     paths::program};
    command.insert(command.end(), typed.begin(), typed.end());
    return run(command).out;
  };
  EXPECT_EQ(offers({"res"}), "reseal");
  EXPECT_EQ(offers({"--json", "res"}), "reseal");
  EXPECT_EQ(offers({"--json", "keygen", "xmss-sha2_10_1"}), "XMSS-SHA2_10_192");
  EXPECT_EQ(offers({"keygen", "--pass"}), "--passphrase --passphrase-file");
  EXPECT_EQ(offers({"keygen", "--pack", "SLH-DSA-SHA2-128"}),
            "SLH-DSA-SHA2-128s SLH-DSA-SHA2-128f SLH-DSA-SHA2-128-24");
  EXPECT_EQ(offers({"keygen", "--check", ""}), "sample twice cross");
  EXPECT_EQ(offers({"export", "k.key", "--format", "wolf"}), "wolfssl");
  EXPECT_EQ(offers({"keygen", "--out", ""}), "");
}

TEST_F(Tools, TheBuildRefusesADependencyThatPointsUp) {
  const std::string script = in_checkout("cmake/layers.cmake");
  const Words check = {paths::cmake, "-DROOT=" + scratch.path().native(), "-P", script};
  for (const auto& [folder, line] : std::vector<std::pair<std::string, std::string>>{
           {"kernels/cpu", "#include \"host/schemes/params.hpp\""},
           {"kernels/cpu", "#include \"../../host/schemes/params.hpp\""},
           {"host/batch", "#include \"server/server.hpp\""},
           {"host/reference", "#include \"kernels/hash/sha256.hpp\""},
           {"host/ledger", "#include \"host/batch/store.hpp\""},
           {"host/keys", "#include \"hashgrove/keygen.hpp\""},
           {"include/hashgrove", "#include \"host/schemes/params.hpp\""},
           {"server/rpc", "#include \"cli/console.hpp\""},
           {"server/rpc", "#include <cuda_runtime.h>"},
           {"cli/mpi", "#include \"host/base/text.hpp\""},
           {"cli", "#include \"kernels/backend.hpp\""},
           {"cli", "#include \"server/config/config.hpp\""},
           {"host/batch", "refuse(\"give --out\");"},
           {"api", "refuse(\"run 'hashgrove check'\");"}}) {
    create_directories(scratch / folder);
    write_text(scratch / folder / "a.hpp", line + "\n");
    expect(check, 1, folder + "/a.hpp");
    write_text(scratch / folder / "a.hpp", "#include <vector>\n");
    expect(check, 0);
  }
}

}  // namespace
}  // namespace hashgrove::testing
