"""What django-axes asks us, to slow down the guessing of passwords."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone

FAILURES_FROM_ONE_ADDRESS = 5
FAILURES_FROM_ALL_ADDRESSES = 100
NAMES_FROM_ONE_ADDRESS = 20


def client_address(request: HttpRequest) -> str | None:
    """Each of our proxies appends its peer to X-Forwarded-For. Earlier entries are the client's word."""
    hops = request.headers.get("X-Forwarded-For", "").split(",")
    if 0 < settings.PROXIES <= len(hops):
        hop = hops[-settings.PROXIES].strip()
        # Some load balancers add the port.
        for candidate in (hop, hop.rpartition(":")[0].strip("[]")):
            with suppress(ValueError):
                return str(ip_address(candidate.partition("%")[0]))
    return request.META.get("REMOTE_ADDR") or None


def failure_limit(request: HttpRequest, credentials: Mapping[str, Any] | None) -> int:
    """Counted for a name and an address together, so that a stranger can't easily lock a user out."""
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    of_name = recent.filter(username=(credentials or {}).get("username"))
    failures = of_name.aggregate(total=Sum("failures_since_start", default=0))["total"]
    # Names, not failures, so that one forgetful user doesn't lock out an office behind one address.
    names = recent.filter(ip_address=client_address(request)).values("username").distinct().count()
    is_flooded = failures >= FAILURES_FROM_ALL_ADDRESSES or names >= NAMES_FROM_ONE_ADDRESS
    return 0 if is_flooded else FAILURES_FROM_ONE_ADDRESS


def unlock(username: str) -> None:
    AccessAttempt.objects.filter(username=username).delete()
