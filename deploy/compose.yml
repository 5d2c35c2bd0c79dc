# Not run: it was written without a Docker engine. The commands that it starts are tested.
# Put POSTGRES_PASSWORD, SECRET_KEY, ENCRYPTION_KEYS, INTAKE_API_KEYS, HOSPITAL_URL and any other
# settings into a file .env beside this one.
x-role: &role
  build: ..
  env_file: .env
  environment:
    DATABASE_URL: postgresql://survey_inbox:${POSTGRES_PASSWORD:?}@postgres/survey_inbox
    REDIS_URL: redis://redis/0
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
  worker:
    <<: *role
    command: [worker]
    stop_grace_period: 130s
  beat:
    <<: *role
    command: [beat]

volumes:
  database:
