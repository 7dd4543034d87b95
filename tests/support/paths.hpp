// Where things are. CMake writes the definitions into one small file, so that every other object is the same
// in any clone, and ccache finds it. What this build lacks is an empty string.
#pragma once

#include <string>

namespace hashgrove::testing {
namespace paths {

extern const char* const checkout;
extern const char* const build;
extern const char* const more_vectors;  // see HASHGROVE_VECTORS

// What is built.
extern const char* const program;
extern const char* const mpi_program;
extern const char* const faulty_program;
extern const char* const faulty_mpi_program;
extern const char* const simulated_program;
extern const char* const failing_disk_folder;
extern const char* const lane_objects;  // with | between them
extern const char* const cuda_library;
extern const char* const kernel_listings;

// Tools.
extern const char* const cmake;
extern const char* const cmake_generator;
extern const char* const compiler;
extern const char* const cuda_tools;
extern const char* const grpcurl;
extern const char* const make;
extern const char* const mpirun;
extern const char* const nm;
extern const char* const openssl;
extern const char* const postgres;
extern const char* const protoc;

}  // namespace paths

inline std::string in_checkout(const std::string& path) { return paths::checkout + ("/" + path); }

}  // namespace hashgrove::testing
