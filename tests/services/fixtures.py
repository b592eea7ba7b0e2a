"""The pytest plugin. Each service starts when a test first asks for it; a missing program skips the test."""

from contextlib import ExitStack, contextmanager

import pytest
from django.db import connections

from tests.services.chromium import FRUGAL, collect_errors, run_chromium
from tests.services.control_plane import ControlPlane
from tests.services.product import Product
from tests.services.smtp import run_smtp
from tests.services.stores import run_postgres, run_redis

pytest_plugins = ["tests.services.selection"]


@pytest.fixture(scope="session")
def borrow_control_plane():
    """Starting one takes seconds and emptying one milliseconds, so they are handed on from test to test."""
    idle = []

    @contextmanager
    def borrow():
        plane = idle.pop() if idle else running.enter_context(ControlPlane())
        yield plane
        plane.reset()
        idle.append(plane)

    with ExitStack() as running:
        yield borrow


@pytest.fixture
def control_plane(borrow_control_plane):
    with borrow_control_plane() as plane:
        yield plane


@pytest.fixture(scope="module")
def module_control_plane(borrow_control_plane):
    with borrow_control_plane() as plane:
        yield plane


@pytest.fixture(scope="session")
def postgres_server():
    with run_postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty database."""
    return postgres_server.create_database()


@pytest.fixture
def redis_url():
    with run_redis() as server:
        yield server.url()


@pytest.fixture
def smtp(settings):
    """A mailbox. Django in this process sends to it; give other processes `smtp.url` as EMAIL_URL."""
    with run_smtp() as mailbox:
        settings.MAIL_ENABLED = True
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
        yield mailbox


@pytest.fixture(scope="module")
def browser():
    # While Playwright runs, this thread has an event loop. Django then takes it for async code: it
    # refuses queries, and opens second connections. Both are undone here, and the loop ends with the module.
    database = connections["default"]
    with pytest.MonkeyPatch.context() as patch, run_chromium(*FRUGAL) as chromium:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        connections["default"] = database
        yield chromium


@pytest.fixture
def page(browser):
    """Fails the test on any console error. A test that expects one clears `page.errors`."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.errors = collect_errors(tab)
        yield tab
    assert tab.errors == []


@pytest.fixture
def product(tmp_path):
    with Product(tmp_path) as installation:
        yield installation
