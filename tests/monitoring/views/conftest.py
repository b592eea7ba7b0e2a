import csv
import html
import io
import json
import re

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from monitoring.checks.base import Severity
from monitoring.models import Finding


class Reader:
    """Reads pages as a person or a spreadsheet would."""

    def __init__(self, client):
        self.client = client

    def source(self, url):
        response = self.client.get(url, follow=True)
        assert response.status_code == 200
        return b"".join(response).decode()

    def text(self, url):
        return " ".join(html.unescape(strip_tags(self.source(url))).split())

    def answer(self, url):
        return html.unescape(re.search(r'<p class="answer">(.*?)</p>', self.source(url))[1])

    def rows(self, url, prefix=""):
        text = self.source(f"{url}{'&' if '?' in url else '?'}{prefix}export=csv")
        return list(csv.DictReader(io.StringIO(text)))

    def figures(self, url):
        return [
            json.loads(text) for text in re.findall(r'application/json">(.*?)</script>', self.source(url))
        ]


@pytest.fixture
def read(admin_client):
    return Reader(admin_client)


@pytest.fixture
def add_finding():
    def add(cluster, name="web", check="limit-ratio", severity=Severity.WARNING, **fields):
        defaults = {"namespace": "default", "kind": "Deployment", "message": f"{name} is in trouble."}
        identity = {"cluster": cluster, "name": name, "check_name": check, "severity": severity}
        return Finding.objects.create(opened_at=timezone.now(), **identity, **defaults | fields)

    return add
