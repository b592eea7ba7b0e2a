import pytest

from tests import builders as b
from tests.faults.relay import Relay
from tests.services.product import CHECKOUT, Product
from tests.services.smtp import run_smtp


@pytest.fixture(scope="module")
def relay(module_control_plane):
    module_control_plane.load([b.node("worker-1", cpu="64", memory="256Gi")])
    module_control_plane.serve_metrics([b.node_metrics("worker-1")])
    with Relay(module_control_plane) as server:
        yield server


@pytest.fixture(scope="module")
def mailbox():
    with run_smtp() as box:
        yield box


@pytest.fixture(scope="module")
def installation(tmp_path_factory, mailbox):
    with Product(tmp_path_factory.mktemp("site")) as product:
        product.env |= {
            "EMAIL_URL": mailbox.url,
            "DJANGO_SETTINGS_MODULE": "tests.faults.settings",
            "PYTHONPATH": str(CHECKOUT),
            "CELERY_SKIP_CHECKS": "1",
        }
        yield product
