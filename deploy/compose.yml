# Not run under a Docker engine. See "Docker Compose" in docs/deployment.md.
# Put POSTGRES_PASSWORD, SECRET_KEY, ENCRYPTION_KEYS, INTAKE_API_KEYS, READ_API_KEYS, HOSPITAL_URL and
# any other settings into a file .env beside this one.
x-role: &role
  build: ..
  env_file: .env
  environment:
    # That host is on the containers' own network, and has no certificate.
    DATABASE_URL: postgresql://survey_inbox@postgres/survey_inbox?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?}  # apart from the URL, where it would need percent-encoding
    REDIS_URL: redis://redis/0
    # A proxy on this machine reaches the container from the network's gateway, not from 127.0.0.1.
    TRUSTED_PROXIES: ${TRUSTED_PROXIES:+${NETWORK_PREFIX:-172.29.84}.1,${TRUSTED_PROXIES}}
  volumes: ["./profiles:/profiles:ro"]  # for HOSPITAL_PROFILE=/profiles/…
  init: true
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

services:
  postgres:
    image: postgres:17
    command: [postgres, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: survey_inbox
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=survey_inbox]
      interval: 2s
      retries: 30
    stop_grace_period: 60s
    restart: unless-stopped
  redis:
    image: redis:8
    command: [redis-server, --save, ""]
    restart: unless-stopped
  migrate:
    <<: *role
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
  web:
    <<: *role
    command: [web]
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 40s
  mllp:  # started with `--profile hl7`
    <<: *role
    profiles: [hl7]
    command: [mllp]
    ports: ["${MLLP_PORT:-2575}:${MLLP_PORT:-2575}"]
    stop_grace_period: 40s
  worker:
    <<: *role
    command: [worker]
    stop_grace_period: 130s  # INBOX_LEASE_SECONDS, and a little
  beat:
    <<: *role
    command: [beat]

networks:
  default:
    ipam:
      config:
        - subnet: ${NETWORK_PREFIX:-172.29.84}.0/24
          gateway: ${NETWORK_PREFIX:-172.29.84}.1

volumes:
  database:
