"""plotly.js, served from the plotly wheel without importing it."""

import gzip
import re
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.vary import vary_on_headers

YEAR_SECONDS = 365 * 24 * 3600
# The script ends by setting up some 45 trace types, maps and 3D among them, which takes most of its time.
# Scatter is built in, and the list begins with bar, box and heatmap: the first and third are kept.
_TRACE_TYPES = re.compile(rb"\.register\(\[([\w$]+\(\),)[\w$]+\(\),([\w$]+\(\))(?:,[\w$]+\(\)){30,}\]")


@cache
def _compressed() -> bytes:
    path = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return gzip.compress(_TRACE_TYPES.sub(rb".register([\1\2]", path.read_bytes()), compresslevel=6)


@cache
def script_url() -> str:
    return f"{reverse('plotly-script')}?v={version('plotly')}"


@cache_control(private=True, max_age=YEAR_SECONDS, immutable=True)
@vary_on_headers("Accept-Encoding")
def script(request: HttpRequest) -> HttpResponse:
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(gzip.decompress(_compressed()), "text/javascript; charset=utf-8")
    return HttpResponse(_compressed(), "text/javascript; charset=utf-8", headers={"Content-Encoding": "gzip"})
