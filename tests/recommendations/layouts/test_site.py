import io
import zipfile

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

from monitoring.collecting.publish import publish
from monitoring.models import Cluster
from monitoring.sources.demo.cluster import demo_snapshot
from recommendations.layouts.demo import add_layouts
from recommendations.models import Layout
from recommendations.tenants.demo import add_tenants
from tests.api_client import ApiClient
from tests.builders import NOW, deployment, manifest, node, pod_spec
from tests.stored import run_jobs, stored_cluster, tenant

PLAN = """\
# kept as typed
pools: [{name: fast, labels: {tier: fast}, taints: [tier=fast]}]
rules: [{namespaces: [shop], pool: fast}]
"""
PARTITIONS = "partitions: [{name: own, pools: [general], shares: {shop: 10%}, workloads: [{names: web}]}]"
PAGE, API = "/clusters/prod/", "clusters/prod/"


@pytest.fixture
def cluster(db):
    fast = node("f", pool="fast", labels={"tier": "fast"}, taints=["tier=fast"])
    stored = stored_cluster(node("a"), fast, deployment("web", namespace="shop", on="aa", cpu="1"))
    tenant(stored, "shop")
    return stored


def work():
    jobs = run_jobs("placement", "partitions", "placement-trial", "partitions-trial", "recheck")
    assert [job.error for job in jobs if job.error] == []


def open_findings(cluster, check):
    return [finding.message for finding in cluster.findings.filter(check_name=check, resolved_at=None)]


def test_one_click_starts_a_plan_that_the_cluster_already_meets(cluster, admin_client):
    work()
    assert b"Start a plan from this cluster" in admin_client.get(f"{PAGE}placement/").content
    admin_client.post(f"{PAGE}placement/plan/", {"action": "start"})
    work()
    assert [pool["name"] for pool in yaml.safe_load(Layout.objects.get().text)["pools"]] == [
        "fast",
        "general",
    ]
    assert b"Nothing is out of place" in admin_client.get(f"{PAGE}placement/").content
    assert open_findings(cluster, "placement-drift") == []


def test_a_saved_plan_is_checked_shown_and_generated_until_it_is_deleted(cluster, admin_client):
    secret = {"env": [{"name": "PASSWORD", "value": "hunter2"}], "name": "cas"}
    spec = {"controllerTemplate": {"spec": pod_spec(containers=[secret])}}
    upload = yaml.safe_dump(manifest("viya.sas.com/v1alpha1", "CASDeployment", "cas", "shop", spec=spec))
    data = {"text": PLAN, "manifests": SimpleUploadedFile("site.yaml", upload.encode("utf-16"))}
    admin_client.post(f"{PAGE}placement/plan/", data)
    assert admin_client.get(f"{PAGE}placement/files/").status_code == 404
    work()

    assert open_findings(cluster, "placement-drift") == [
        "2 of 2 pods run on general, though the plan requires fast."
    ]
    for tab, text in {
        "topology": "off-pool",
        "lint": "None.",
        "preview": "2 fast",
        "files": "nodes.sh",
    }.items():
        assert text in admin_client.get(f"{PAGE}placement/", {"tab": tab}).text
    archive = zipfile.ZipFile(io.BytesIO(admin_client.get(f"{PAGE}placement/files/").content))
    assert b"/spec/controllerTemplate/spec/tolerations" in archive.read("placement-shop.yaml")
    assert "# kept as typed" in admin_client.get(f"{PAGE}placement/plan/").text

    admin_client.post(f"{PAGE}placement/plan/", {"action": "delete"})
    work()
    assert open_findings(cluster, "placement-drift") == []


def test_a_trial_saves_nothing_and_can_be_edited_further(cluster, admin_client):
    url = admin_client.post(f"{PAGE}placement/plan/", {"text": PLAN, "action": "try"}).url
    work()
    assert "2 of 2 pods would land as planned" in admin_client.get(url).text
    assert "# kept as typed" in admin_client.get(url.replace("/?", "/plan/?")).text
    assert not Layout.objects.exists()


def test_a_faulty_plan_is_explained_and_its_text_kept(cluster, admin_client):
    page = admin_client.post(
        f"{PAGE}placement/plan/", {"text": PLAN.replace("pool: fast", "pool: fats")}
    ).text
    assert "but there are fast" in page
    assert "# kept as typed" in page
    assert not Layout.objects.exists()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("partitions: [{name: x, nodes: [a]}, {name: y, pools: ['*']}]", "x and y overlap on a"),
        ("partitions: [{name: x, nodes: [a], shares: {shop: 101}}]", "add up to 101%"),
        ("partitions: [{name: x, nodes: [a], shares: {shpo: 1}}]", "no tenant named shpo; it has shop"),
    ],
)
def test_impossible_partitions_are_refused_with_the_reason(cluster, admin, text, reason):
    response = ApiClient(admin).put(f"{API}partitions/plan/", {"text": text})
    assert response.status_code == 400
    assert reason in response.json()["detail"]


def test_partitions_through_the_api_and_on_the_page(cluster, admin, admin_client):
    api = ApiClient(admin)
    assert api.put(f"{API}partitions/plan/", {"text": PARTITIONS}).json()["text"] == PARTITIONS
    work()
    (holding,) = api.get(f"{API}partitions/").json()["answer"]["holdings"]
    assert (holding["tenant"], holding["share"]["cpu"], holding["used"]["cpu"]) == ("shop", 400, 2000)
    assert open_findings(cluster, "partition-over-share") == [
        "shop is over its 10% share of own: CPU 2 cores of 400m."
    ]
    assert "Over their share: shop" in admin_client.get(f"{PAGE}partitions/").text
    assert "2 cores" in b"".join(admin_client.get(f"{PAGE}partitions/?export=csv&sort=-used")).decode()
    assert "quotas.yaml" in zipfile.ZipFile(io.BytesIO(api.get(f"{API}partitions/files/").content)).namelist()


def test_saving_a_plan_puts_it_into_the_partitions_patches(cluster, admin):
    api = ApiClient(admin)
    for kind, text in (("partitions", PARTITIONS.replace("general", "fast")), ("placement", PLAN)):
        api.put(f"{API}{kind}/plan/", {"text": text})
        work()
    patch = Layout.objects.get(kind="partitions").files["partitions-shop.yaml"]
    assert patch.count("key: tier") == 2  # the affinity and the toleration


def test_the_demo_has_drift_a_tenant_over_its_share_and_files_for_both(db):
    cluster = Cluster.objects.create(name="demo")
    add_tenants(cluster)
    add_layouts(cluster)
    publish(cluster, demo_snapshot(NOW), NOW)
    work()
    for check in ("placement-drift", "daemonset-excluded", "partition-over-share"):
        assert len(open_findings(cluster, check)) == 1, check
    assert all(layout.files for layout in cluster.layouts.all())
