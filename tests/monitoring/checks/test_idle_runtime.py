from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.checks import idle_runtime
from monitoring.checks.facts import Activity, DeviceActivity, PodActivity, RuntimeActivity
from monitoring.checks.idleness import IdleSettings, idleness, observe, observe_devices
from monitoring.checks.runtimes import LAST_ACTIVITY, find_runtimes
from monitoring.kube.metrics import Reading, Sample
from tests.builders import NOW, deployment, job, manifest, pod, pod_metrics, snapshot, stamp, statefulset
from tests.monitoring.checks.verdicts import found, judge, only

SETTINGS = IdleSettings()
CLOUD_PAK = {"runtime": "true", "icpdsupport/projectId": "7"}


def notebook(idle_hours, **options):
    notes = {LAST_ACTIVITY: stamp(NOW - timedelta(hours=idle_hours)), "opendatahub.io/username": "analyst-1"}
    owner = manifest("kubeflow.org/v1", "Notebook", "nb", "default", annotations=notes)
    return [owner, statefulset("nb", on="a", owner=owner, labels={"notebook-name": "nb"}, **options)]


def spark(app="1"):
    labels = {"spark-app-selector": app, "spark-app-name": "etl"}
    return [
        pod(f"{role}-{app}", node="a", labels=labels | {"spark-role": role})
        for role in ("driver", "executor")
    ]


def watched(objects, millicores):
    """The runtime, and its activity after a reading a minute up to now. A tuple has one for each pod."""
    (runtime,) = find_runtimes(snapshot(objects))
    activity = Activity()
    for step, used in enumerate(millicores):
        at = NOW - timedelta(minutes=len(millicores) - 1 - step)
        each = used if isinstance(used, tuple) else [used] * len(runtime.pods)
        pods = {
            (p.namespace, p.name): {"main": Reading(m * 10**6, 10**8)}
            for p, m in zip(runtime.pods, each, strict=True)
            if m is not None
        }
        activity = observe(activity, runtime, Sample(at, {}, pods), at, SETTINGS)
    return runtime, activity


def test_recognition():
    seen = snapshot(
        pod(
            "hub",
            node="a",
            labels={"component": "singleuser-server"},
            annotations={"hub.jupyter.org/username": "u"},
        ),
        pod("stopped", node="a", phase="Succeeded", labels={"component": "singleuser-server"}),
        [job(f"session-a1b2{n}", on="a", labels={"launcher-instance-id": "x"}) for n in "cd"],
        [deployment(name, on="a", labels=CLOUD_PAK) for name in ("jupyter-py", "rstudio-r")],
        deployment("code", on="aa", labels={"ide": "yes"}),
        deployment("web", on="a", labels={"runtime": "true"}),
        [notebook(1), spark("1"), spark("2")],
    )
    runtimes = IdleSettings(other_selectors=("ide",)).runtimes_in(seen)
    assert {r.ref.name: (r.platform, r.category, r.owner, len(r.pods)) for r in runtimes} == {
        "hub": ("jupyterhub", "notebook", "u", 1),
        "nb": ("kubeflow", "notebook", "analyst-1", 1),
        "session-a1b2c-0": ("posit", "rstudio", "", 1),
        "session-a1b2d-0": ("posit", "rstudio", "", 1),
        "jupyter-py": ("cloud-pak", "notebook", "", 1),
        "rstudio-r": ("cloud-pak", "rstudio", "", 1),
        "driver-1": ("spark", "spark", "", 2),
        "driver-2": ("spark", "spark", "", 2),
        "code": ("other", "other", "", 2),
    }


@pytest.mark.parametrize(
    ("hours", "gpu", "expected"),
    [(8.9, 0, None), (9, 0, "warning"), (18, 0, "critical"), (1.9, 1, None), (2, 1, "warning")],
)
def test_a_notebook_in_a_dump_is_judged_by_its_annotation(hours, gpu, expected):
    verdict = judge(idle_runtime, notebook(hours, gpu=gpu))
    assert found(verdict).get("nb") == expected
    assert all(("GPU activity unknown" in finding.message) == bool(gpu) for finding in verdict.findings)


def test_a_claimed_device_counts_as_a_gpu_of_unknown_activity():
    runtime, activity = watched(notebook(24, resourceClaims=[{"name": "gpu"}]), [1])
    assert idleness(activity, runtime, NOW, SETTINGS).gpu == "unknown"


def test_a_notebook_without_keystrokes_is_not_idle_while_its_cpu_is_busy():
    verdict = judge(idle_runtime, notebook(24), pod_metrics("nb-0", cpu="900m"))
    assert (verdict.findings, verdict.unknown) == ([], set())
    assert "unknown" not in only(judge(idle_runtime, notebook(24), pod_metrics("nb-0", cpu="2m"))).message


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        (PodActivity(gpu_share=0.8), ("active", "busy")),
        (PodActivity(gpu_share=0), ("idle", "idle")),
        (PodActivity(network_bytes_per_second=5e6), ("active", "unknown")),
        (PodActivity(), ("idle", "unknown")),
    ],
)
def test_gpu_and_network_use_count_as_activity(devices, expected):
    runtime, activity = watched(notebook(24, gpu=1), [1])
    activity = observe_devices(
        activity, runtime, DeviceActivity({("default", "nb-0"): devices}), NOW, SETTINGS
    )
    judged = idleness(activity, runtime, NOW, SETTINGS)
    assert (judged.state, judged.gpu) == expected


@pytest.mark.parametrize(
    ("millicores", "expected"),
    [
        ([900] + [5] * 31, "critical"),
        ([900] + [5] * 16, "warning"),
        ([5] * 60 + [(5, 900)] + [5] * 10, None),
        ([900] + ([5] * 19 + [None]) * 2, "critical"),
        ([900] + [5, 5, None] * 20, "unknown"),
        ([900] + [(5, None)] * 60, "unknown"),
        ([5] * 10 + [None] * 600 + [5] * 31, "critical"),
        ([5] * 60 + [None] * 30, "unknown"),
        ([5], "unknown"),
    ],
)
def test_idle_by_usage_needs_readings_of_every_pod_for_nine_minutes_in_ten(millicores, expected):
    runtime, activity = watched(spark(), millicores)
    verdict = judge(idle_runtime, spark(), facts=[RuntimeActivity({runtime.ref: activity})])
    assert ("unknown" if verdict.unknown else found(verdict).get("driver-1")) == expected


def test_a_pod_that_reports_all_zeros_has_not_been_measured():
    (runtime,) = find_runtimes(snapshot(notebook(1)))
    zeros = Sample(NOW, {}, {("default", "nb-0"): {"main": Reading(0, 0)}})
    assert observe(Activity(), runtime, zeros, NOW, SETTINGS) == Activity()


@given(st.lists(st.sampled_from([5] * 12 + [None, 900]), min_size=1, max_size=80))
def test_an_idle_span_never_holds_a_busy_reading_or_too_many_gaps(millicores):
    runtime, activity = watched(spark(), millicores)
    if since := idleness(activity, runtime, NOW, SETTINGS).since:
        span = millicores[-1 - (NOW - since) // timedelta(minutes=1) :]
        assert 900 not in span
        assert span.count(5) >= 0.9 * (len(span) - 1)


def test_without_a_time_nothing_is_judged():
    assert not judge(idle_runtime, notebook(24), now=None).judged
