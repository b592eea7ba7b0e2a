"""A running site with one cluster and one alert rule, and what must hold of it whatever breaks."""

import itertools

import urllib3

from tests import builders as b
from tests.services.processes import wait_until

PODS = r"GET /api/v1/pods\?limit=2000"  # only a poll asks for this
LONG_AGO = "'2000-01-01 00:00:00'"
_NUMBERS = itertools.count(100)


class Site:
    def __init__(self, product, url, relay, mailbox, sql):
        self.url, self.relay, self.plane, self.mailbox, self.sql = url, relay, relay.plane, mailbox, sql
        self._token = product.run("token", "create", "admin", "--write").stdout.strip()
        sql("UPDATE monitoring_user SET email = 'admin@example.test', wants_digest = false")
        self.api("POST", "alert-rules/", name="ratios", checks=["limit-ratio"], users=["admin"])
        first = self.add_offender()
        self.api("POST", "clusters/", name="prod", server=relay.url, ca=self.plane.ca, token=self.plane.token)
        self.assert_reported(first)

    def request(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self._token}"}
        return urllib3.request(
            method, self.url + path, headers=headers, json=body, timeout=120, retries=False
        )

    def api(self, method, path, **fields):
        reply = self.request(method, f"/api/v1/{path}", fields or None)
        assert reply.status < 300, f"{method} {path}: {reply.status} {reply.data[:1000]}"
        return reply.data and reply.json()

    def listed(self, path):
        return self.api("GET", path)["results"]

    def add_offender(self):
        """A new workload in the cluster, which the next poll must find fault with."""
        name = f"bursty-{next(_NUMBERS)}"
        self.plane.load(b.deployment(name, namespace="data", on=["worker-1"], cpu="100m", cpu_limit="8"))
        return name

    def poll(self):
        self.api("POST", "clusters/prod/poll/")

    def shown(self):
        """Everything that a poll publishes."""
        paths = ("pods/", "workloads/", "findings/?check=limit-ratio")
        names = [sorted(row["name"] for row in self.listed(path)) for path in paths]
        return self.api("GET", "clusters/prod/")["polled_at"], *names

    def expire_leases(self):
        # Row by row, since locking several could deadlock with a worker.
        for [pk] in self.sql("SELECT id FROM monitoring_job WHERE lease IS NOT NULL"):
            self.sql(
                f"UPDATE monitoring_job SET lease_until = {LONG_AGO} WHERE id = {pk} AND lease IS NOT NULL"
            )

    def skip_wait(self, kind):
        """Only a turn that the product has set itself is brought forward."""
        self.sql(
            f"UPDATE monitoring_job SET due_at = {LONG_AGO} WHERE kind = '{kind}' AND due_at IS NOT NULL"
        )

    def wait_for_finding(self, name):
        wait_until(
            lambda: self.sql(f"SELECT 1 FROM monitoring_finding WHERE name = '{name}'"),
            f"the finding of {name}",
        )

    def alert_until(self, condition):
        def met():
            self.sql(f"UPDATE monitoring_subscription SET told_at = {LONG_AGO} WHERE told_at IS NOT NULL")
            self.skip_wait("alerts")
            return condition()

        wait_until(met, "an alert")

    def mails_about(self, name):
        return sum(name in mail.get_body(["plain"]).get_content() for mail in self.mailbox.messages)

    def assert_reported(self, name):
        """The poll is shown whole, its news is mailed once, and no finding was ever resolved."""
        self.wait_for_finding(name)
        self.alert_until(lambda: self.mails_about(name))
        wait_until(lambda: {row["state"] for row in self.listed("deliveries/")} == {"sent"}, "the delivery")
        _, pods, _, findings = self.shown()
        real = self.plane.pods()
        assert pods == sorted(pod["metadata"]["name"] for pod in real)
        assert findings == sorted(pod["metadata"]["labels"]["app"] for pod in real)
        assert self.mails_about(name) == 1
        changes = self.sql(
            "SELECT DISTINCT change FROM monitoring_findingevent JOIN monitoring_finding finding "
            "ON finding.id = finding_id WHERE check_name = 'limit-ratio'"
        )
        assert changes == [("opened",)]
