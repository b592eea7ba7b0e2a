FROM python:3.13-slim AS build
RUN python -m venv /opt/guardrails
# Dependencies first, so that a change to the code doesn't download them again.
COPY requirements.txt /source/
RUN /opt/guardrails/bin/pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source/
RUN /opt/guardrails/bin/pip install --no-cache-dir --no-deps /source

FROM python:3.13-slim
COPY --from=build /opt/guardrails /opt/guardrails
# Group 0 may write there because OpenShift runs images as an arbitrary user of that group.
RUN useradd --uid 10001 --gid 0 --home-dir /var/lib/guardrails guardrails \
    && install -d -o 10001 -g 0 -m 0770 /var/lib/guardrails
ENV PATH=/opt/guardrails/bin:$PATH \
    HOME=/var/lib/guardrails \
    GUARDRAILS_DATA_DIR=/var/lib/guardrails \
    NUMBA_CACHE_DIR=/var/lib/guardrails/compiled \
    GUNICORN_CMD_ARGS=--bind=0.0.0.0:8000 \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/guardrails
# Compiles the scheduling simulator now, rather than in each container's first plan.
RUN umask 002 && python -m recommendations.scheduler.warm
EXPOSE 8000
CMD ["gunicorn", "guardrails.wsgi", "--workers=2", "--threads=4", "--preload"]
