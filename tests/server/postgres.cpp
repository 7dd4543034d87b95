#include "tests/server/postgres.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <list>

#include "host/base/text.hpp"

namespace hashgrove::testing {
namespace {

using namespace std::chrono_literals;

sockaddr_in loopback(std::uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

Path postgres_programs() { return Path(paths::postgres).parent_path(); }

/// False once either side has closed.
bool pass_on(const Descriptor& from, const Descriptor& to) {
  std::array<char, 65536> bytes{};
  const ssize_t count = recv(from.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (count < 0) return errno == EAGAIN;
  return count > 0 && send(to.get(), bytes.data(), static_cast<std::size_t>(count), MSG_NOSIGNAL) == count;
}

}  // namespace

Listener::Listener() : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (socket.get() < 0 || bind(socket.get(), generic, size) != 0 || listen(socket.get(), 64) != 0 ||
      getsockname(socket.get(), generic, &size) != 0)
    throw std::runtime_error("cannot listen on the loopback address");
  port = ntohs(address.sin_port);
}

Postgres::Postgres(const Postgres* primary)
    : primary_port_(primary != nullptr ? std::to_string(primary->port()) : "") {
  start();
}

Postgres::~Postgres() { crash(); }

void Postgres::start() {
  const auto has_started = [&] {
    // For a moment, one of this machine's outgoing connections may have the port.
    if (!server_ ||
        (server_->has_ended() && server_->err_so_far().find("could not bind") != std::string::npos)) {
      server_ = std::make_unique<Child>(Words{in_checkout("scripts/scratch-postgres.sh"), postgres_programs(),
                                              data(), std::to_string(port_), primary_port_},
                                        scratch_.path());
    }
    return server_->has_ended() || server_->err_so_far().find("is ready to accept") != std::string::npos;
  };
  if (!eventually(has_started) || server_->has_ended())
    throw std::runtime_error("PostgreSQL did not start: " + server_->err_so_far());
}

void Postgres::crash() {
  if (!server_) return;
  server_->signal(SIGQUIT);
  std::exchange(server_, nullptr)->wait();
}

void Postgres::promote() const { ASSERT_EQ(sql("SELECT pg_promote()"), "t"); }

std::string Postgres::url_of(const std::vector<std::uint16_t>& ports) {
  Words hosts;
  for (const std::uint16_t port : ports) hosts.push_back("127.0.0.1:" + std::to_string(port));
  return "postgresql://hashgrove@" + joined(hosts, ",") + "/postgres";
}

std::string Postgres::sql(const std::string& script) const {
  const server::Result rows =
      server::Connection(server::DatabaseUrl(url() + "?target_session_attrs=any"), 120s).script(script);
  return rows.empty() ? "" : rows.first().text(0);
}

void Postgres::run_client(const std::string& program, const Words& arguments) const {
  Words command = {postgres_programs() / program, "--dbname", url()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Outcome outcome = run_program(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
}

Relay::Relay(std::uint16_t target) : target_(target), thread_(std::bind_front(&Relay::run, this)) {}

void Relay::run(const std::stop_token& stop) {
  std::list<std::pair<Descriptor, Descriptor>> links;
  while (!stop.stop_requested()) {
    std::vector<pollfd> sockets = {{listener_.socket.get(), POLLIN, 0}};
    for (const auto& [client, server] : links)
      sockets.insert(sockets.end(), {{client.get(), POLLIN, 0}, {server.get(), POLLIN, 0}});
    poll(sockets.data(), is_frozen_ ? 0 : sockets.size(), 20);
    if (is_to_cut_.exchange(false)) links.clear();
    if (is_frozen_) continue;
    if (Descriptor client(accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
        client.get() >= 0) {
      Descriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
      const sockaddr_in address = loopback(target_);
      const int on = 1;
      // A peer that is paused must not hold the relay up for ever.
      const timeval patience{2, 0};
      for (const int end : {client.get(), server.get()}) {
        setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
      }
      if (server.get() >= 0 &&
          connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
        links.emplace_back(std::move(client), std::move(server));
    }
    links.remove_if([](const auto& link) {
      return !pass_on(link.first, link.second) || !pass_on(link.second, link.first);
    });
  }
}

}  // namespace hashgrove::testing
