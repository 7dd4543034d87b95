# docker compose -f docker/compose.yaml up cuda    (or: up cpu)
name: hashgrove

x-server: &server
  ports:
    - 127.0.0.1:50051:50051
    - 127.0.0.1:9464:9464
  volumes:
    - data:/data
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits:
    memlock: -1 # so that seeds are locked against swap
  stop_grace_period: 30s
  restart: unless-stopped

services:
  cpu:
    <<: *server
    profiles: [cpu]
    image: hashgrove:cpu
    build: { context: .., dockerfile: docker/Dockerfile, target: cpu }
  cuda:
    <<: *server
    profiles: [cuda]
    image: hashgrove:cuda
    build: { context: .., dockerfile: docker/Dockerfile, target: cuda }
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  data:
