import io
import re

import pytest
from django.core.management import CommandError, call_command

from monitoring.models import AlertRule, Cluster, Tenant
from tests.services.product import CHECKOUT

DOCUMENTED = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs/operations.md").read_text(), re.S)[1]


@pytest.fixture
def apply(tmp_path, admin, monkeypatch):
    monkeypatch.setattr("monitoring.management.database.prepare", lambda: None)
    Cluster.objects.create(name="prod")

    def run(text, *options):
        path, output = tmp_path / "settings.yaml", io.StringIO()
        path.write_text(text)
        call_command("apply", "-f", path, *options, stdout=output)
        return output.getvalue().splitlines()

    return run


def tenants():
    return dict(Tenant.objects.values_list("name", "namespaces"))


def test_the_documented_file_applies_once(apply):
    assert len(apply(DOCUMENTED, "--dry-run")) == 4
    assert not tenants()
    assert apply(DOCUMENTED) == [
        "changed check limit-ratio of prod",
        "added tenant risk of prod",
        "added tenant research of prod",
        "added alert rule Critical in prod",
    ]
    assert Cluster.objects.get().check_settings["limit-ratio"] == {
        "cpu_ratio": 20,
        "exempt_namespaces": ["sandbox-*"],
    }
    assert apply(DOCUMENTED) == ["Nothing to change."]


def test_an_error_late_in_the_file_changes_nothing(apply):
    with pytest.raises(CommandError, match=r"settings\.yaml: alert rule Critical in prod: .* named nobody"):
        apply(DOCUMENTED.replace("[admin]", "[nobody]"))
    assert (tenants(), Cluster.objects.get().check_settings) == ({}, {})


def test_a_namespace_moves_between_tenants_and_only_prune_removes(apply):
    apply(DOCUMENTED)
    apply("clusters: {prod: {tenants: {new: {namespaces: [risk-*]}, risk: {namespaces: [credit]}}}}")
    assert tenants() == {"new": ["risk-*"], "research": [], "risk": ["credit"]}
    apply("clusters: {prod: {tenants: {risk: {namespaces: [credit]}}}}", "--prune")
    assert (tenants(), AlertRule.objects.count()) == ({"risk": ["credit"]}, 1)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("clusters: {prod: {tenant: {}}}", "cluster prod: .*`tenant`"),
        ("clusters: {prod: {tenants: {a: {}, b: {namespaces: one}}}}", "prod: tenant b: .*namespaces"),
        ("alert_rules: {a: {}, b: {severity: high}}", "alert rule b: .*severity"),
    ],
)
def test_an_error_names_its_entry(apply, text, place):
    with pytest.raises(CommandError, match=place):
        apply(text)
