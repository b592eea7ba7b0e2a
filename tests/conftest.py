import pytest
from hypothesis import settings as hypothesis_settings

from monitoring.models import User

pytest_plugins = ["tests.services.fixtures"]

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture
def admin(db):
    return User.objects.create_superuser("admin", "admin@example.test")


@pytest.fixture
def admin_client(client, admin):
    client.force_login(admin)
    return client
