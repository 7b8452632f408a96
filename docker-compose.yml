# Vagus on servers. Only the gateway, or the proxy before it, faces the network.
# docs/deployment.md explains the rest.
name: vagus

x-service: &service
  restart: unless-stopped
  logging:
    driver: local
    options: { max-size: 10m, max-file: "3" }

x-vagus: &vagus
  <<: *service
  build: .
  init: true
  env_file:
    - path: .env
      required: false
  environment:
    VAGUS_HOME: /data
    VAGUS_HOST: 0.0.0.0
    VAGUS_PORT: "18731"
    VAGUS_PUBLIC_URL: ${VAGUS_PUBLIC_URL:-http://127.0.0.1:${VAGUS_PORT:-18731}}
    VAGUS_DATABASE_URL: postgresql://vagus:${POSTGRES_PASSWORD:-vagus}@postgres:5432/vagus
    VAGUS_REDIS_URL: redis://redis:6379/0
    VAGUS_TEMPORAL_ADDRESS: temporal:7233
    VAGUS_TEMPORAL_NAMESPACE: &namespace ${VAGUS_TEMPORAL_NAMESPACE:-default}
    VAGUS_TEMPORAL_UI_SERVER: http://temporal-ui:8080
    VAGUS_LOGS: ${VAGUS_LOGS:-json}
    # If VAGUS_METRICS_PORT is set, other containers reach it. It is not published.
    VAGUS_METRICS_HOST: 0.0.0.0
    # A container does not know its host's zone.
    VAGUS_ZONE: ${VAGUS_ZONE:-UTC}
    TZ: ${VAGUS_ZONE:-UTC}
  volumes:
    - home:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }

x-temporal-job: &temporal-job
  image: temporalio/admin-tools:1.31.2
  restart: on-failure:3
  volumes:
    - ./temporal-config:/vagus-config:ro

services:
  gateway:
    <<: *vagus
    command: [vagus, gateway]
    ports:
      - ${VAGUS_HOST:-0.0.0.0}:${VAGUS_PORT:-18731}:18731
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, sys;
          gateway = http.client.HTTPConnection('127.0.0.1:18731', timeout=4);
          gateway.request('GET', '/health');
          sys.exit(gateway.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *vagus
    command: [vagus, worker]

  tls:
    <<: *service
    profiles: [tls]
    image: caddy:2.11.2-alpine
    environment:
      NAME: ${VAGUS_TLS_NAME:-localhost}
      PORT: ${VAGUS_TLS_PORT:-443}
      ISSUER: ${VAGUS_TLS_ISSUER:-internal}
      BIND: 0.0.0.0
      GATEWAYS: gateway:18731
    configs:
      - { source: caddyfile, target: /etc/caddy/Caddyfile }
    volumes:
      - tls:/data
    ports:
      - ${VAGUS_TLS_PORT:-443}:${VAGUS_TLS_PORT:-443}

  postgres:
    <<: *service
    image: pgvector/pgvector:0.8.1-pg17
    # Temporal's four services each keep pools of their own.
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: vagus
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:-vagus}
      POSTGRES_DB: vagus
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the Unix socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, vagus]
      interval: 5s
      timeout: 5s
      start_period: 60s

  redis:
    <<: *service
    image: redis:8.2.9-alpine
    # Losing Redis loses nothing, so it keeps no file.
    command: [redis-server, --save, "", --appendonly, "no"]
    tmpfs: [/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s

  temporal-schema:
    <<: *temporal-job
    command: [sh, /vagus-config/schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: vagus
      SQL_PASSWORD: *password
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    <<: *service
    image: temporalio/server:1.31.2
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: vagus
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /vagus-config/dynamic.yaml
      LOG_LEVEL: warn
    volumes:
      - ./temporal-config:/vagus-config:ro
    ports:
      - 127.0.0.1:${VAGUS_TEMPORAL_PORT:-7233}:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      timeout: 5s
      start_period: 120s
    depends_on:
      temporal-schema: { condition: service_completed_successfully }

  temporal-namespace:
    <<: *temporal-job
    command: [sh, /vagus-config/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: *namespace
    depends_on:
      temporal: { condition: service_healthy }

  # It has no login, so it is not published. The gateway serves it at /temporal.
  temporal-ui:
    <<: *service
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: *namespace
    depends_on:
      temporal: { condition: service_healthy }

configs:
  caddyfile:
    content: |
      {
        admin off
        skip_install_trust
        auto_https disable_redirects
        https_port {$$PORT}
        default_bind {$$BIND}
        # A device that is given a bare IP address names no host in its handshake.
        default_sni {$$NAME}
        servers {
          protocols h1 h2
        }
      }

      https://{$$NAME} {
        tls {$$ISSUER}
        reverse_proxy {$$GATEWAYS} {
          # A request waits for a gateway that is restarting, or goes to another.
          lb_try_duration 10s
          # Less than the gateway's, so that no request is sent on a connection as it closes.
          transport http {
            keepalive 60s
          }
        }
      }

volumes:
  home:
  postgres:
  tls:
