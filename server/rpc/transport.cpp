#include "server/rpc/transport.hpp"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/tls_credentials_options.h>

#include "server/rpc/health.pb.h"
#include "server/rpc/limits.hpp"
#include "server/rpc/reflection_limit.hpp"

namespace hashgrove::server {
namespace {

namespace tls = grpc::experimental;

/// Linking the library registers its plugin for every server.
class WithoutReflection final : public grpc::ServerBuilderOption {
 public:
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    std::erase_if(*plugins, [](const auto& plugin) { return plugin->name() == "proto_server_reflection"; });
  }
};

void set_bounds(grpc::ServerBuilder& builder) {
  constexpr int most_threads = 4096;  // one for each open call
  constexpr std::size_t most_buffer_bytes = std::size_t{256} << 20;
  grpc::ResourceQuota quota("hashgrove");
  builder.SetResourceQuota(quota.SetMaxThreads(most_threads).Resize(most_buffer_bytes));
  builder.SetMaxReceiveMessageSize(limits::create_request_bytes);
  // A small compressed message could unpack to a huge one, and sealed keys do not compress.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // With probing, the flow-control windows grow, and calls that nobody has admitted could each send
  // megabytes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 512);
  // A second server on the same port would silently get half of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Pings find clients that vanished without closing their connection, and clients may ping too.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, limits::ping_timeout_ms);
  builder.AddChannelArgument(limits::ping_timeout_argument, limits::ping_timeout_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000);
}

}  // namespace

Transport::Transport(Address listen, const LoadedConfig& config, grpc::Service& service)
    : address_(std::move(listen)) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  google::protobuf::LinkMessageReflection<grpc::health::v1::HealthCheckRequest>();

  grpc::ServerBuilder builder;
  set_bounds(builder);
  if (config.fixed.reflection) {
    limit_reflection_streams(builder);
  } else {
    builder.SetOption(std::make_unique<WithoutReflection>());
  }
  start(builder.RegisterService(&service), credentials_for(config));
}

Transport::Transport(Address listen) : address_(std::move(listen)) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::ServerBuilder builder;
  set_bounds(builder);
  builder.SetMaxReceiveMessageSize(limits::small_request_bytes)
      .SetOption(std::make_unique<WithoutReflection>());
  // gRPC starts no server that has no service of the caller's.
  start(builder.RegisterCallbackGenericService(&nothing_else_), grpc::InsecureServerCredentials());
}

void Transport::start(grpc::ServerBuilder& builder, std::shared_ptr<grpc::ServerCredentials> credentials) {
  int port = 0;
  server_ = builder.AddListeningPort(address_.text(), std::move(credentials), &port).BuildAndStart();
  if (!server_ || port == 0) {
    throw MachineError("cannot listen on " + address_.text() +
                       ": the port is taken or not allowed, or the address is not this machine's");
  }
  address_.port = static_cast<std::uint16_t>(port);
}

Transport::~Transport() { server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1)); }

std::shared_ptr<grpc::ServerCredentials> Transport::credentials_for(const LoadedConfig& config) {
  if (!config.identity || !config.tls) return grpc::InsecureServerCredentials();
  certificates_ = std::make_shared<tls::InMemoryCertificateProvider>();
  use_certificates_of(config);
  tls::TlsServerCredentialsOptions options = tls::TlsServerCredentialsOptions::Create(certificates_).value();
  options.set_min_tls_version(TLS1_3);
  // Otherwise OpenSSL's own list holds, which prefers that group, and asks again if a client only offers it.
  if (config.tls->hybrid_only) options.set_key_exchange_groups({GRPC_TLS_GROUP_X25519_MLKEM768});
  if (config.tls->client_ca) {
    options.set_root_certificate_provider(certificates_);
    options.set_cert_request_type(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

void Transport::use_certificates_of(const LoadedConfig& config) {
  if (!certificates_ || !config.identity) return;
  absl::Status status = certificates_->UpdateIdentityKeyCertPair(
      std::vector{tls::IdentityKeyOrSignerCertPair{config.identity->key_pem, config.identity->chain_pem}});
  if (config.client_authorities && !config.client_authorities->pem().empty())
    status.Update(certificates_->UpdateRoot(config.client_authorities->pem()));
  if (!status.ok())
    throw InputError("gRPC refuses the certificates of [tls]: " + std::string(status.message()));
}

void Transport::set_serving(const std::string& service, bool serving) {
  server_->GetHealthCheckService()->SetServingStatus(service, serving);
}

}  // namespace hashgrove::server
