from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from monitoring.kube.resources import GIB, MIB
from tests.api_client import ApiClient

PRICES = b"instance_type,vcpu,memory_mib,usd_per_hour,note\n" + b"a,2,8192,0.1,%b\n" % (b"x" * 999) * 4000


def upload_prices(admin, **request):
    url = reverse("api:price-list-file", args=["mine"])
    return ApiClient(admin).post(url, {"file": SimpleUploadedFile("p.csv", PRICES)}, "multipart", **request)


def test_an_upload_is_refused_by_the_size_that_it_declares(admin):
    assert upload_prices(admin).status_code == 200
    refused = upload_prices(admin, CONTENT_LENGTH=str(GIB))
    assert (refused.status_code, "256 MiB" in refused.json()["detail"]) == (400, True)


def test_a_stranger_cannot_fill_the_disk_and_is_told_the_limit(db):
    client = Client(enforce_csrf_checks=True)
    client.get(url := reverse("login"))
    refused = client.post(url, {"file": SimpleUploadedFile("big", bytes(3 * MIB))})
    assert (refused.status_code, "A form holds at most 2.5 MiB" in refused.text) == (400, True)
