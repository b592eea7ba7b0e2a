PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8000

.PHONY: install run test lint style layers types env

# Compiles the code and the simulator too, so that no first command has to.
install: .venv/installed
	$(BIN)/python -m compileall -q guardrails monitoring recommendations
	$(BIN)/python -m recommendations.scheduler.warm

run: install
	$(BIN)/guardrails up --port $(PORT)

test: .venv/installed-dev install
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: style layers types

style: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

layers: .venv/installed-dev
	$(BIN)/lint-imports --no-logo

types: .venv/installed-dev
	$(BIN)/mypy

# Never rewritten: a new encryption key would make the stored credentials unreadable.
env: .env
.env:
	umask 077 && $(PYTHON) -c 'import secrets, sys; [print(f"{name}={secrets.token_hex(32)}") for name in sys.argv[1:]]' \
		GUARDRAILS_SECRET_KEY GUARDRAILS_ENCRYPTION_KEY POSTGRES_PASSWORD REDIS_PASSWORD > $@
	@printf '%s\n' '#GUARDRAILS_PUBLIC_URL=https://guardrails.example.com' '#EMAIL_URL=smtp+tls://user:password@mail.example.com:587' >> $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@

.DELETE_ON_ERROR:
