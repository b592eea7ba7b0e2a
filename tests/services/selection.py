"""The pytest plugin that marks the database tests, and accounts for skipped ones."""

from collections import defaultdict

import pytest

from tests.services.processes import MissingProgramError

DATABASE_FIXTURES = {"db", "transactional_db", "live_server"}


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "database: uses the test database; set automatically")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("django_db") or DATABASE_FIXTURES & set(item.fixturenames):
            item.add_marker("database")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    try:
        return (yield)
    except MissingProgramError as error:
        pytest.skip(str(error))


pytest_runtest_call = pytest_runtest_setup


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter):
    suites = defaultdict(set)
    for report in terminalreporter.stats.get("skipped", []):
        suites[report.longrepr[2].removeprefix("Skipped: ")].add(report.nodeid.partition("::")[0])
    if suites:
        terminalreporter.section("skipped, and how to enable them")
    for reason, files in sorted(suites.items()):
        terminalreporter.line(reason, bold=True)
        for file in sorted(files):
            terminalreporter.line(f"    {file}")
