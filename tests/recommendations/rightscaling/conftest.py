import pytest

from tests.api_client import ApiClient


@pytest.fixture
def api(admin):
    return ApiClient(admin)
