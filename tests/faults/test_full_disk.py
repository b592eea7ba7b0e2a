"""The embedded mode on a disk that takes no more, for the database and every other file."""

import resource
import sqlite3
from contextlib import closing, contextmanager, suppress

from tests.faults.site import PODS, Site
from tests.services.processes import wait_until


@contextmanager
def full_disk(server):
    """With a file size limit of zero, the kernel refuses every write."""

    def limit(size):
        for _ in range(2):  # again for a child that was forked meanwhile
            for pid in server.family():
                with suppress(ProcessLookupError):
                    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(0)
    yield
    limit(resource.RLIM_INFINITY)


def test_a_full_disk_in_mid_poll(installation, relay, mailbox):
    def sql(statement):
        file = installation.folder / "data/guardrails.sqlite3"
        with closing(sqlite3.connect(file, timeout=120, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    installation.run("setup")  # so that no demo is generated
    url, server = installation.up()
    site = Site(installation, url, relay, mailbox, sql)
    before, name = site.shown(), site.add_offender()
    with relay.spoiling("hang", PODS) as listing:
        site.poll()
        wait_until(lambda: listing.hits, "the poll")
        with full_disk(server):
            listing.ended.set()
            wait_until(lambda: len(server.family()) <= 3, "every job to end")
            site.expire_leases()
            assert site.request("POST", "/api/v1/clusters/prod/poll/").status >= 500
            assert site.shown() == before
    site.assert_reported(name)
