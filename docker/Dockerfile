# From the repository's root:
#   docker build -f docker/Dockerfile --target cuda -t hashgrove:cuda .
#   docker build -f docker/Dockerfile --target cpu -t hashgrove:cpu .

FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates python3-venv
WORKDIR /src
COPY . .
# The GPU architectures to build for, such as "80;90".
ARG CUDAARCHS=90
RUN ./run package && mkdir /opt/hashgrove && \
    tar -xf build/hashgrove-*-linux-*.tar.gz -C /opt/hashgrove --strip-components=1

FROM debian:12-slim AS runtime
COPY --from=build /opt/hashgrove /opt/hashgrove
# For an OIDC provider's certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
RUN useradd --uid 10001 --no-create-home hashgrove && install -d -o 10001 -g 10001 -m 0700 /data /config
# The last two are for the health check. Set them if you give the server a certificate of your own.
ENV PATH=/opt/hashgrove/bin:$PATH HASHGROVE_SERVER=localhost:50051 HASHGROVE_CA=/data/tls/ca.pem
USER 10001
VOLUME /data
EXPOSE 50051 9464
HEALTHCHECK --interval=15s --start-period=30s CMD ["hashgrove", "health"]
ENTRYPOINT ["hashgrove"]

FROM runtime AS cpu
CMD ["serve", "--init", "--data", "/data", "--listen", "0.0.0.0:50051", "--metrics", "0.0.0.0:9464", "--backend", "cpu"]

# The CUDA runtime is linked in, and NVIDIA's container toolkit brings the driver.
FROM runtime AS cuda
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute NVIDIA_REQUIRE_CUDA="cuda>=13.0"
CMD ["serve", "--init", "--data", "/data", "--listen", "0.0.0.0:50051", "--metrics", "0.0.0.0:9464", "--backend", "cuda"]
