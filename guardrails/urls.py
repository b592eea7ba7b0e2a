from django.urls import include, path

from guardrails.areas import AREAS
from guardrails.health import healthz

api = [path("", include(module)) for area in AREAS for module in area.api]

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include((api, "api"))),
    *(path("", include(module)) for area in AREAS for module in area.pages),
]

handler404 = "monitoring.api.errors.not_found"
