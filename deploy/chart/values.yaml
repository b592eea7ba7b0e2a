# Built from the Dockerfile, and pushed where the cluster can pull it.
image: ""
imagePullSecrets: []

# The address that people use.
publicUrl: ""

# An existing Secret with DATABASE_URL, REDIS_URL, GUARDRAILS_SECRET_KEY and GUARDRAILS_ENCRYPTION_KEY.
# EMAIL_URL and any other secret setting go there too.
secret: guardrails

# Further settings, by the names in docs/install.md.
env:
  GUARDRAILS_LOG_FORMAT: json

# An existing service account, for watching the cluster that this runs in. Without one, no token is mounted.
serviceAccount: ""

# Serves publicUrl's host. OpenShift makes a Route of it.
ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecret: ""

processes:
  web:
    replicas: 1
    command: [gunicorn, guardrails.wsgi, --workers=2, --threads=4, --preload]
    resources: {requests: {cpu: 200m, memory: 512Mi}, limits: {memory: 1536Mi}}
  worker:
    replicas: 1
    command: [celery, -A, guardrails, worker, "--queues=collect,plan", --concurrency=4]
    resources: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 4Gi}}
  quick-worker:
    replicas: 1
    command: [celery, -A, guardrails, worker, "--queues=sample,act,notify", --concurrency=6]
    resources: {requests: {cpu: 250m, memory: 768Mi}, limits: {memory: 2Gi}}
  beat:
    replicas: 1
    command: [celery, -A, guardrails, beat, --schedule=/tmp/celerybeat-schedule]
    resources: {requests: {cpu: 20m, memory: 128Mi}, limits: {memory: 384Mi}}

migrate:
  command: [guardrails, setup]
  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 768Mi}}
