// gRPC's listener, with its TLS and its bounds.
#pragma once

#include <grpcpp/generic/callback_generic_service.h>
#include <grpcpp/security/tls_certificate_provider.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/config/live_config.hpp"

namespace hashgrove::server {

class Transport {
 public:
  /// Listens at once. It serves health checks and reflection beside `service`, which must outlive it.
  Transport(Address listen, const LoadedConfig& config, grpc::Service& service);
  /// Serves only health checks, without TLS, which the probes of Kubernetes lack.
  explicit Transport(Address listen);
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  /// Calls that are still open are cancelled.
  ~Transport();

  /// With the port that it got.
  [[nodiscard]] const Address& address() const { return address_; }

  /// For connections made from now on.
  void use_certificates_of(const LoadedConfig& config);
  void set_serving(const std::string& service, bool serving);

 private:
  std::shared_ptr<grpc::ServerCredentials> credentials_for(const LoadedConfig& config);
  void start(grpc::ServerBuilder& builder, std::shared_ptr<grpc::ServerCredentials> credentials);

  Address address_;
  grpc::CallbackGenericService nothing_else_;
  std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> certificates_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace hashgrove::server
