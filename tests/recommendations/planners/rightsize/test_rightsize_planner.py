from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.kube.resources import CPU, GIB, MEMORY, MIB
from monitoring.usage.history import History
from monitoring.usage.series import Field, OomKill
from recommendations.planners.rightsize.advice import Size
from recommendations.planners.rightsize.demand import evidence_of, round_up
from recommendations.planners.rightsize.planner import Inputs, rightsize
from recommendations.planners.rightsize.profiles import PROFILES
from recommendations.planners.rightsize.resizing import resized_snapshot
from tests.builders import (
    NOW,
    container,
    cronjob,
    deployment,
    hpa,
    job,
    limit_range,
    manifest,
    node,
    pod,
    quota,
    snapshot,
)
from tests.recommendations.usage_days import PER_DAY, rollups, series, with_burst

RATIOS = {CPU: 10, MEMORY: 4}
TRUE_PEAKS = {Field.TRUE_PEAKS: 1}


def plan(cluster, usage, *, kills=(), profile="balanced", previous=None):
    evidence = {key: evidence_of(History.of(days), kills) for key, days in usage.items()}
    known = {(series(), profile): previous.needs} if previous else {}
    return list(rightsize(Inputs(cluster, evidence, lambda _: RATIOS, {"default": profile}, known)))


def web(days, *others, replicas=1, kills=(), profile="balanced", previous=None, **spec):
    cluster = snapshot(node("a"), deployment("web", on=["a"] * replicas, **spec), others)
    (advice,) = plan(cluster, {series(): days}, kills=kills, profile=profile, previous=previous)
    return advice


def notes(advice, kind):
    return " ".join(note.text for note in advice.advised.notes if note.kind == kind)


def test_it_cuts_what_is_unused_and_raises_what_is_short():
    advised = web(rollups(100, 1000), replicas=3, cpu="2", memory="256Mi").advised
    assert advised.sizes.cpu == Size(118, None)
    assert advised.sizes.memory == Size(1056 * MIB, 1264 * MIB)
    assert (advised.cpu_freed_m, advised.memory_freed_bytes) == (3 * 1882, -3 * 800 * MIB)


def test_slivers_are_not_worth_a_rollout():
    assert web(rollups(20, 60), cpu="50m", memory="100Mi", memory_limit="128Mi").is_met
    assert web(rollups(1700, 3300), cpu="2", memory="4Gi", memory_limit="4Gi").is_met


@pytest.mark.parametrize("days", [9, 29])
def test_a_start_up_peak_keeps_the_limit_above_it_however_old(days):
    memory = web(rollups(mib=with_burst(400, 1229, days=days), days=days)).advised.sizes.memory
    assert memory.limit > 1.2 * GIB * 1.05


def test_an_oom_kill_raises_the_limit_though_samples_never_saw_the_peak():
    advice = web(rollups(mib=300), memory="512Mi", memory_limit="512Mi", kills=[OomKill(NOW, 512 * MIB)])
    assert advice.advised.sizes.memory.limit > 612 * MIB
    assert advice.advised.sizes.memory.request >= 512 * MIB
    assert "OOM-killed at 512 MiB" in notes(advice, "risk")


def test_ten_minutes_of_history_gives_a_reason_and_no_cut():
    advice = web(rollups(days=10 / 1440, every=60, interval=60), cpu="2")
    assert (advice.advised, advice.summary) == (None, "Only 10 min of history; advice needs a day.")


def test_thin_history_still_raises_a_limit_that_killed():
    kills = [OomKill(NOW, 256 * MIB)]
    sizes = web(rollups(days=0.01), cpu="2", memory_limit="256Mi", kills=kills).advised.sizes
    assert sizes.cpu.request == 2000
    assert sizes.memory.limit > 356 * MIB


def test_two_days_may_be_a_weekend_so_they_raise_but_never_cut():
    sizes = web(rollups(100, 1000, days=2), cpu="2", memory="256Mi").advised.sizes
    assert (sizes.cpu.request, sizes.memory.request) == (2000, 1056 * MIB)


@pytest.mark.parametrize("present", [{}, {"memory": "256Mi"}])
def test_a_first_memory_limit_takes_as_much_history_as_a_cut(present):
    early, later = (web(rollups(days=days), profile="cautious", **present) for days in (5, 8))
    assert (early.advised.sizes.memory.limit, later.advised.sizes.memory.limit > 0) == (None, True)
    assert "no memory limit is set" in notes(early, "reason")
    assert "memory had no limit" in early.back_test.summary


def test_the_first_cut_is_back_tested_though_the_earlier_days_alone_would_allow_none():
    advice = web(rollups(100, days=8), cpu="2", profile="cautious")
    assert advice.back_test.advised.sizes.cpu == advice.advised.sizes.cpu != advice.present.cpu


@pytest.mark.parametrize(("every", "finished"), [(3600, False), (120, True)])
def test_a_twenty_second_job_sampled_each_minute_is_not_cut(every, finished):
    owner = cronjob("sync", cpu="2")
    runs = job("sync-1", owner=owner, started=NOW - timedelta(seconds=20), completed=NOW) if finished else []
    (advice,) = plan(
        snapshot(owner, runs), {series("sync", kind="CronJob"): rollups(every=every, interval=60)}
    )
    assert advice.advised is None
    assert "under 5 minutes at a time" in advice.summary


def test_a_scheduled_job_frees_only_its_share_of_the_time():
    usage = {series("sync", kind="CronJob"): rollups(every=3600, interval=900)}
    (advice,) = plan(snapshot(cronjob("sync", cpu="2")), usage)
    assert advice.advised.cpu_freed_m == pytest.approx(1882 / 4, abs=1)


def test_an_hpa_target_holds_the_request_up():
    advice = web(rollups(300), hpa("web", min_replicas=4, cpu=60), replicas=4, cpu="1")
    assert 500 <= advice.advised.sizes.cpu.request < 600
    assert "HPA" in notes(advice, "reason")


def test_an_hpa_counts_the_whole_pod_so_an_idle_sidecar_keeps_its_request():
    containers = [container(cpu="500m"), container("proxy", cpu="500m")]
    cluster = snapshot(deployment("web", on=["a"], containers=containers), hpa("web", cpu=50))
    advice = plan(cluster, {series(): rollups(450), series(container="proxy"): rollups(20)})
    assert [item.advised.sizes.cpu.request for item in advice] == [500, 500]


@pytest.mark.parametrize(
    ("bound", "mib", "words"),
    [
        ([], 20_000, "more than any node"),
        (quota("team", {"requests.memory": "1Gi"}, used={"requests.memory": "128Mi"}), 2000, "Quota team"),
        (limit_range("caps", max={"memory": "1Gi"}), 2000, "LimitRange caps"),
    ],
)
def test_advice_that_the_cluster_would_refuse_says_so(bound, mib, words):
    assert words in notes(web(rollups(mib=mib), bound), "blocker")
    assert not web(rollups(mib=500), bound).advised.is_blocked


def test_raises_share_what_is_left_of_a_quota_and_the_killed_come_first():
    names, size = ("a", "b", "c", "killed"), {"memory": "1Gi", "memory_limit": "2Gi"}
    cluster = snapshot(
        node("n"),
        [deployment(name, on=["n"], **size) for name in names],
        quota("team", {"requests.memory": "6400Mi"}, used={"requests.memory": "4Gi"}),
    )
    kills = {"killed": [OomKill(NOW, 2 * GIB)]}
    evidence = {
        series(name): evidence_of(History.of(rollups(mib=1900)), kills.get(name, ())) for name in names
    }
    advice = {item.workload.name: item for item in rightsize(Inputs(cluster, evidence, lambda _: RATIOS))}
    assert [name for name in names if not advice[name].advised.is_blocked] == ["a", "killed"]
    assert "and other advice takes" in notes(advice["b"], "blocker")


def test_a_limit_range_sets_the_least_request():
    rule = limit_range("floor", min={"cpu": "200m"}, maxLimitRequestRatio={"memory": "2"})
    sizes = web(rollups(20, 100), rule, cpu="1", memory="1Gi", memory_limit="2Gi").advised.sizes
    assert (sizes.cpu.request, sizes.memory) == (200, Size(GIB, 2 * GIB))


def test_a_cpu_limit_appears_only_where_one_is_required():
    assert web(rollups(500), quota("team", {"limits.cpu": "10"})).advised.sizes.cpu.limit == 600
    assert web(rollups(500)).advised.sizes.cpu.limit is None


def test_a_memory_limit_is_lowered_only_on_true_peaks_and_as_a_separate_choice():
    sampled, scraped = (web(rollups(figures=f), memory="4Gi", memory_limit="8Gi") for f in ({}, TRUE_PEAKS))
    assert sampled.advised.sizes.memory.limit == scraped.advised.sizes.memory.limit == 8 * GIB
    assert 2 * GIB < sampled.advised.sizes.memory.request < 2.1 * GIB  # stays within the ratio guardrail
    assert sampled.with_lower_limit is None
    assert scraped.with_lower_limit.sizes.memory == Size(212 * MIB, 353 * MIB)


def test_a_cpu_limit_comes_down_to_the_guardrail_but_not_below_bursts():
    calm, bursty = (web(rollups(with_burst(80, peak)), cpu="100m", cpu_limit="8") for peak in (300, 4000))
    assert (calm.advised.sizes.cpu, notes(calm, "conflict")) == (Size(100, 950), "")
    assert bursty.advised.sizes.cpu == Size(100, 4800)
    assert "48.0 times the request" in notes(bursty, "conflict")


def test_throttling_raises_the_limit_once():
    days = rollups(300, figures={Field.THROTTLED: 0.4, Field.CPU_LIMIT: 500})
    assert web(days, cpu="450m", cpu_limit="500m").advised.sizes.cpu == Size(450, 750)
    assert web(days, cpu="450m", cpu_limit="750m").advised.sizes.cpu.limit == 750


def test_a_guaranteed_pod_stays_guaranteed_on_whole_cores():
    sizes = web(rollups(1200), cpu="4", cpu_limit="4", memory="2Gi", memory_limit="2Gi").advised.sizes
    assert (sizes.cpu, sizes.memory) == (Size(2000, 2000), Size(2 * GIB, 2 * GIB))


def test_a_large_init_container_caps_what_is_freed():
    advice = web(rollups(100), cpu="2", initContainers=[container("migrate", cpu="1500m")])
    assert advice.advised.cpu_freed_m == 500
    assert "Init container migrate" in notes(advice, "reason")


def test_a_pod_without_a_template_gets_values_but_no_patch():
    (advice,) = plan(snapshot(pod("lone", node="a", cpu="2")), {series("lone", kind="Pod"): rollups()})
    assert (advice.advised.sizes.cpu.request, advice.advised.change) == (118, None)


def test_an_injected_sidecar_gets_values_but_no_patch():
    objects = deployment("web", on=["a"], cpu="2")
    objects[-1]["spec"]["containers"].append(container("proxy", cpu="1"))
    main, proxy = plan(snapshot(objects), {series(): rollups(), series(container="proxy"): rollups()})
    assert main.advised.change is not None
    assert (proxy.advised.cpu_freed_m, proxy.advised.change) == (882, None)


def test_a_rollout_with_a_workload_reference_is_patched_in_its_deployment():
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "base"}
    rollout = manifest("argoproj.io/v1alpha1", "Rollout", "web", "default", spec={"workloadRef": reference})
    cluster = snapshot(
        deployment("base", replicas=0, cpu="2"), rollout, pod("web-0", node="a", owner=rollout)
    )
    (advice,) = plan(cluster, {series(kind="Rollout"): rollups()})
    assert (advice.advised.change.target.kind, advice.advised.change.target.name) == ("Deployment", "base")


def test_pod_level_resources_and_missing_usage_are_declined():
    assert "pod-level" in web(rollups(), resources={"requests": {"cpu": "2"}}).declined
    assert "No CPU and memory usage" in plan(snapshot(deployment("web", on=["a"])), {})[0].declined


def test_profiles_trade_risk_for_capacity():
    rng = np.random.default_rng(1)
    days = rollups(rng.gamma(2, 200, 9 * PER_DAY), rng.gamma(9, 100, 9 * PER_DAY))
    cautious, balanced, lean = (web(days, profile=name).advised.sizes for name in PROFILES)
    assert cautious.cpu.request > balanced.cpu.request > lean.cpu.request
    assert cautious.memory.limit > balanced.memory.limit > lean.memory.limit


def test_figures_stay_put_until_usage_really_moves():
    first = web(rollups(500, 4000))
    assert web(rollups(520, 4100), previous=first).advised.sizes == first.advised.sizes
    moved = web(rollups(700, 4300), previous=first).advised.sizes
    assert moved.cpu.request > 700
    assert moved.memory.limit >= 4300 * MIB * 1.05


def test_the_back_test_never_sees_the_days_that_score_it():
    cpu = np.repeat([100, 400], [7 * PER_DAY, 2 * PER_DAY])
    test = web(rollups(cpu, with_burst(200, 900, day=8), end=NOW.replace(hour=0)), cpu="1").back_test
    assert (test.earlier_days, test.later_days, test.advised.sizes.cpu.request) == (6, 3, 118)
    assert test.advised.cpu_time_over_request == pytest.approx(2 / 3, abs=0.001)
    assert (test.advised.hours_over_memory_limit, test.present.cpu_time_over_request) == (1, 0)


@given(st.sampled_from([(CPU, 1), (MEMORY, MIB)]), st.floats(100, 1e6))
@settings(derandomize=True)
def test_rounding_is_whole_upward_and_slight(kind, units):
    resource, unit = kind
    rounded = round_up(resource, units * unit)
    assert rounded % unit == 0
    assert units * unit <= rounded <= units * unit * 1.02


def sizes_up_to(most):
    pairs = st.tuples(st.integers(1, most), st.integers(1, most)).map(sorted)
    return st.one_of(
        pairs, pairs.map(lambda p: (p[0], None)), pairs.map(lambda p: (p[0], p[0])), st.just((None, None))
    )


@given(
    cpu=sizes_up_to(8000),
    mib=sizes_up_to(8000),
    used=st.tuples(st.integers(0, 3000), st.integers(1, 3000), st.floats(1, 20)),
    profile=st.sampled_from(list(PROFILES)),
    target=st.sampled_from([None, 50, 90]),
)
@settings(derandomize=True, max_examples=150, deadline=None)
def test_advice_is_safe_and_is_met_once_applied(cpu, mib, used, profile, target):
    used_cpu, used_mib, burst = used
    usage = {
        series(): rollups(with_burst(used_cpu, used_cpu * burst), with_burst(used_mib, used_mib * burst))
    }
    spec = dict(zip(("cpu", "cpu_limit"), (v and f"{v}m" for v in cpu), strict=True))
    spec |= dict(zip(("memory", "memory_limit"), (v and f"{v}Mi" for v in mib), strict=True))
    cluster = snapshot(deployment("web", on=["a"], **spec), [hpa("web", cpu=target)] if target else [])
    (advice,) = plan(cluster, usage, profile=profile)
    sizes, present = advice.advised.sizes, advice.present
    assert sizes.memory.limit >= max(
        used_mib * burst * MIB * 1.05, present.memory.limit or 0, sizes.memory.request
    )
    assert (sizes.cpu.limit is None) == (present.cpu.limit is None)
    if sizes.cpu.limit:
        assert sizes.cpu.limit >= max(sizes.cpu.request, min(present.cpu.limit, used_cpu * burst))
    wide = any(
        sizes[name].limit and sizes[name].limit >= RATIOS[name] * sizes[name].request for name in RATIOS
    )
    assert wide == bool(notes(advice, "conflict"))
    applied = resized_snapshot(cluster, {advice.workload: {"main": sizes}})
    assert plan(applied, usage, profile=profile, previous=advice)[0].advised.sizes == sizes
