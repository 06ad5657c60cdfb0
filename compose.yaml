# A production server. docs/deploying.md says what to put in .env; no secret has a default.
name: heyaira

x-server: &server
  build: .
  init: true
  restart: unless-stopped
  volumes: [state:/state]
  environment:
    HEYAIRA_DATABASE_URL: postgresql://heyaira:${HEYAIRA_POSTGRES_PASSWORD:?set it in .env}@postgres:5432/heyaira
    HEYAIRA_REDIS_URL: redis://:${HEYAIRA_REDIS_PASSWORD:?set it in .env}@redis:6379/0
    HEYAIRA_SECRET_KEY: ${HEYAIRA_SECRET_KEY:?set it in .env}
    HEYAIRA_PUBLIC_URL: https://${HEYAIRA_DOMAIN:?set it in .env}
    HEYAIRA_SIGNING_KEY_FILE: /state/signing-key.pem
    HEYAIRA_READY_FILE: /tmp/ready
    HEYAIRA_HTTPS_ONLY: "true"
    HEYAIRA_LOG_FORMAT: json
    HEYAIRA_METRICS_TOKEN: ${HEYAIRA_METRICS_TOKEN:-}
    HEYAIRA_NODE_REDIS_URL: ${HEYAIRA_NODE_REDIS_URL:-}
    HEYAIRA_LEASE_SECONDS: ${HEYAIRA_LEASE_SECONDS:-300}
  depends_on:
    migrate: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: heyaira
      POSTGRES_PASSWORD: ${HEYAIRA_POSTGRES_PASSWORD:?set it in .env}
    volumes: [postgres:/var/lib/postgresql]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=heyaira]
      interval: 5s
      start_period: 60s

  # It carries doorbells only, so it needs no volume.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, /etc/redis.conf]
    environment:
      REDISCLI_AUTH: ${HEYAIRA_REDIS_PASSWORD:?set it in .env}
    configs: [{source: redis, target: /etc/redis.conf}]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *server
    restart: "no"
    command: [python, -m, heyaira.server, prepare]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  web:
    <<: *server
    # Only the proxy can reach it, and the proxy replaces a client's own X-Forwarded-For.
    command: [python, -m, heyaira.server, web, --host, 0.0.0.0, --port, "8000", --proxies, "*"]
    deploy:
      replicas: ${HEYAIRA_WEB_REPLICAS:-2}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *server
    command: [python, -m, heyaira.server, worker]
    deploy:
      replicas: ${HEYAIRA_WORKER_REPLICAS:-2}
    healthcheck:
      test: [CMD, test, -f, /tmp/ready]
      interval: 10s
      start_period: 30s

  # Gets the certificate, and spreads requests over the web replicas.
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]
    configs: [{source: proxy, target: /etc/caddy/Caddyfile}]
    depends_on:
      web: {condition: service_healthy}

configs:
  redis:
    content: |
      requirepass ${HEYAIRA_REDIS_PASSWORD:?set it in .env}
      save ""
  proxy:
    content: |
      ${HEYAIRA_DOMAIN:?set it in .env} {
        reverse_proxy {
          dynamic a web 8000 {
            refresh 5s
          }
          lb_try_duration 10s
        }
      }

volumes:
  postgres:
  state:
  certificates:
