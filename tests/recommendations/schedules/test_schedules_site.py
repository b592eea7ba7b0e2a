import pytest
import yaml

from tests.api_client import ApiClient
from tests.builders import cronjob, node
from tests.stored import run_jobs, stored_cluster

PAGE = "/clusters/prod/schedules/"
API = "clusters/prod/schedules/"


def planned(*schedules):
    jobs = [cronjob(f"job-{number}", text, cpu="1", memory="1Gi") for number, text in enumerate(schedules)]
    cluster = stored_cluster(node("a"), jobs)
    assert not any(job.error for job in run_jobs("stagger", "slow-checks"))
    return cluster.recommendations.get(planner="stagger")


@pytest.fixture
def piled(db):
    return planned(*["0 2 * * *"] * 4)


def test_the_page_gives_the_peak_before_and_after(admin_client, piled):
    page = admin_client.get(PAGE).text
    assert "up to 4 cores and 4 GiB at once. Delaying 3 CronJobs by at most 15 min" in page
    assert "15 2 * * *" in page


def test_applying_the_patch_completes_the_plan_and_resolves_the_finding(admin, piled):
    api = ApiClient(admin)
    assert len(api.results("findings/", check="cronjob-pile-up")) == 1
    patches = yaml.safe_load_all(api.get(f"{API}export/patch/").text)
    assert planned("0 2 * * *", *(patch["spec"]["schedule"] for patch in patches)).status == "done"
    assert api.results("findings/", check="cronjob-pile-up") == []


def test_the_allowed_delay_is_set_by_api_or_page(admin, admin_client, piled):
    api = ApiClient(admin)
    assert api.post(API, {"max_delay_minutes": 5, "min_jobs": 9}).status_code == 202
    run_jobs("stagger")
    assert api.get(API).json()["after"]["cpu_m"] == 2000
    admin_client.post(PAGE, {"max_delay_minutes": 0, "time_zone": "UTC"})
    run_jobs("stagger")
    assert api.get(API).json()["after"]["cpu_m"] == 4000
    piled.cluster.refresh_from_db()
    assert piled.cluster.check_settings["cronjob-pile-up"] == {"max_delay_minutes": 0, "min_jobs": 9}


def test_an_unknown_time_zone_is_refused(admin, admin_client, piled):
    assert ApiClient(admin).post(API, {"time_zone": "Mars"}).status_code == 400
    assert "is unknown" in admin_client.post(PAGE, {"max_delay_minutes": 5, "time_zone": "Mars"}).text


def test_a_cluster_without_cronjobs_says_so(admin_client):
    assert planned().status == "declined"
    assert "No CronJob is due to run." in admin_client.get(PAGE).text
