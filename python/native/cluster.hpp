// A cluster whose messages a Python object sends. It does so on the thread that called, as MPI wants it.
#pragma once

#include "python/native/channel.hpp"

namespace hashgrove::python {

class PythonCluster final : public Cluster {
 public:
  PythonCluster(const std::vector<unsigned>& numbers, Channel& channel) : channel_(channel) {
    size = numbers.at(0);
    rank_on_node = numbers.at(1);
    ranks_on_node = numbers.at(2);
    own_cpus = numbers.at(3);
  }

  Bytes broadcast(Bytes message) override {
    return channel_.ask<Bytes>("broadcast", deferred(std::move(message)));
  }
  void send(unsigned to, const Bytes& message) override {
    channel_.ask<Nothing>("send", deferred(std::pair(to, message)));
  }
  std::optional<std::pair<unsigned, Bytes>> try_to_receive() override {
    return channel_.ask<std::optional<std::pair<unsigned, Bytes>>>("try_to_receive", deferred(Nothing()));
  }
  Bytes receive() override { return channel_.ask<Bytes>("receive", deferred(Nothing())); }
  void abort(const Error& error) override {
    channel_.ask<Nothing>("abort", [error] { return exception_for(error); });
  }

 private:
  using Nothing = std::optional<bool>;

  Channel& channel_;
};

}  // namespace hashgrove::python
