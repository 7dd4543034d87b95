// Makes leaves on one thread, for count_instructions.py. It prints how many each round makes.
//
//   hashgrove-leaves BACKEND SET ROUNDS
#include <iostream>

#include "host/engine/backends.hpp"
#include "host/schemes/params.hpp"

int main(int argc, char** argv) try {
  using namespace hashgrove;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const ParameterSet set = find_parameter_set(words.at(1));
  const std::unique_ptr<Backend> backend = open_backend(words.at(0), {.threads = 1});
  // As in a batch, each lane has a key of its own.
  std::vector<TreeJob> jobs(4);
  for (TreeJob& job : jobs) set.prepare_job(Bytes(set.seed_bytes()), 0, job);
  for (int round = std::stoi(words.at(2)); round > 0; --round)
    std::ignore = backend->trees({.kind = set.kind, .height = 0, .jobs = jobs});
  std::cout << jobs.size() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "hashgrove-leaves: " << error.what() << '\n';
  return 2;
}
