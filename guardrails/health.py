"""Health checks, which need no login."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from monitoring.models import Cluster


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Cluster.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database is unreachable or not migrated"}, status=503)
    return JsonResponse({"status": "ok"})
