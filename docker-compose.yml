# `make env` writes the keys and passwords to .env. Other settings, such as GUARDRAILS_PUBLIC_URL
# and EMAIL_URL, go there too: see docs/install.md.
name: guardrails

x-app: &app
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    DATABASE_URL: postgres://guardrails:${POSTGRES_PASSWORD:?run make env}@postgres/guardrails
    REDIS_URL: redis://:${REDIS_PASSWORD:?run make env}@redis/0
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-check: &check
  interval: 30s
  timeout: 20s
  start_period: 60s

services:
  migrate:
    <<: *app
    command: guardrails setup
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: gunicorn guardrails.wsgi --workers=2 --threads=4 --preload
    ports: ["${GUARDRAILS_LISTEN:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]

  # Polls and planners can take minutes. Add replicas of this one as the fleet grows.
  worker:
    <<: *app
    command: celery -A guardrails worker --queues=collect,plan --concurrency=4 --hostname=worker@%h
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "celery -A guardrails inspect ping --timeout=10 --destination=worker@$$(hostname)"]

  # Kept apart, so that minute samples, actions and mail never wait behind a planner.
  quick-worker:
    <<: *app
    command: celery -A guardrails worker --queues=sample,act,notify --concurrency=6 --hostname=quick@%h
    healthcheck:
      <<: *check
      test: [CMD-SHELL, "celery -A guardrails inspect ping --timeout=10 --destination=quick@$$(hostname)"]

  beat:
    <<: *app
    command: celery -A guardrails beat
    healthcheck:
      <<: *check
      # A live beat touches this file at every tick.
      test: [CMD-SHELL, "find . -maxdepth 1 -name 'celerybeat-schedule*' -mmin -2 | grep -q ."]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: guardrails
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image's first start runs a temporary server on the socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=guardrails]
      interval: 5s
      start_period: 60s

  # Holds nothing worth keeping: jobs are rows in PostgreSQL, and a lost message is sent again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run make env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run make env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  postgres:
