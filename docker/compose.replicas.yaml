# Two servers on PostgreSQL, on the ports 50051 and 50052. See docs/deploying.md.
#   DATABASE_PASSWORD=... docker compose -f docker/compose.replicas.yaml up
name: hashgrove-replicas

x-image: &image
  image: hashgrove:cpu
  build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *image
  command: [serve, --data, /data, --config, /config/config.toml, --listen, "0.0.0.0:50051", --metrics, "0.0.0.0:9464"]
  environment:
    # Without TLS only because that network holds nothing else.
    HASHGROVE_DATABASE: postgresql://hashgrove@database/hashgrove?sslmode=disable
    PGPASSWORD: ${DATABASE_PASSWORD:?choose a password for the database}
    HASHGROVE_CA: /config/tls/ca.pem
  networks: [default, database]
  depends_on:
    setup: { condition: service_completed_successfully }
    database: { condition: service_healthy }
  ulimits:
    memlock: -1 # so that seeds are locked against swap
  stop_grace_period: 40s
  restart: unless-stopped

services:
  database:
    image: postgres:18
    environment:
      POSTGRES_USER: hashgrove
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?choose a password for the database}
    volumes: ["database:/var/lib/postgresql"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, hashgrove]
      interval: 2s
      retries: 30
    restart: unless-stopped
  setup:
    <<: *image
    command: [serve, --init, --data, /config]
    volumes: ["config:/config"]
    network_mode: none
  one:
    <<: *server
    ports: ["127.0.0.1:50051:50051"]
    volumes: ["one:/data", "config:/config:ro"]
  two:
    <<: *server
    ports: ["127.0.0.1:50052:50051"]
    volumes: ["two:/data", "config:/config:ro"]

networks:
  database: { internal: true }

volumes:
  config:
  database:
  one:
  two:
