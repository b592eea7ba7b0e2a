from django.urls import include, path

from guardrails.areas import AREAS
from guardrails.operations.health import healthz, readyz

api = [path("", include(module)) for area in AREAS for module in area.api]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("readyz", readyz, name="readyz"),
    path("api/v1/", include((api, "api"))),
    *(path("", include(module)) for area in AREAS for module in area.pages),
]

handler400 = "guardrails.uploads.bad_request"
handler404 = "monitoring.api.errors.not_found"
