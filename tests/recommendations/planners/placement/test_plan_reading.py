from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.errors import InputError
from recommendations.planners.placement.plan import read_plan

CLEAN = """
pools: [{name: a, instance_type: t, size: 2, labels: {k: v}, taints: ["k=v:NoSchedule"], dedicated: true}]
rules: [{namespaces: [x, y], pool: a, mode: preferred}]
"""


def test_habits_of_spelling_give_the_same_plan():
    typed = """\ufeff---\r
Pools:\r
- Name: a\r
  instanceType: t\r
  size: "2"\r
  labels: [k=v]\r
  taints: [{key: k, value: v, effect: NO_SCHEDULE}]\r
  dedicated: Yes\r
  nodes:\r
rules:\r
- {namespace: "x, y", pool: a, mode: Preferred}\r
"""
    assert read_plan(typed.encode(), "plan") == read_plan(CLEAN, "plan")


def test_a_plan_pasted_with_non_breaking_spaces_is_the_same_plan():
    assert read_plan(CLEAN.replace(" ", "\xa0").encode(), "plan") == read_plan(CLEAN, "plan")


def test_values_keep_their_spelling():
    plan = read_plan("pools: [{name: 007, labels: {a: 1.10, b: no, c: 010, d: }}]", "plan")
    assert (plan.pools[0].name, plan.pools[0].labels) == (
        "007",
        {"a": "1.10", "b": "no", "c": "010", "d": ""},
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("pools: [{name: a, sise: 1}]", "'sise' is not a field of pools"),
        ("pools: [{name: a, size: 1, size: 2}]", "size is given twice"),
        ("pools: [{name: a, size: two}]", r"Expected `int.*pools\[0\].size"),
        ("pools: [{name: a}, {name: A}]", "two pools are named a"),
        ("pools: [{name: a, labels: {k: 'x; rm'}}]", "not a valid label"),
        ("pools: [{name: a, taints: ['k:Never']}]", "not 'Never'"),
        ("pools: [{name: a, cpu: lots, memory: 1Gi}]", "lots"),
        ("pools: [{name: a, size: 8000}, {name: b, size: 8000}]", "more than 15,000 nodes"),
        ("pools: [{name: a}]\nrules: [{pool: a}]", "say which workloads"),
        ("pools: [{name: a}]\nrules: [{selector: 'a==', names: x, pool: b}]", "rule 1 names the pool 'b'"),
        ("#" * 2**21, "larger than the limit"),
    ],
    ids=lambda text: text[:40],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=f"^plan.yaml: .*{cause}"):
        read_plan(text, "plan.yaml")


WORDS = st.sampled_from(
    ["pools", "rules", "name", "labels", "taints", "size", "pool", "key", "a=b", "1", "''"]
)
YAML = st.recursive(
    WORDS,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.lists(st.tuples(WORDS, inner), max_size=3).map(
            lambda pairs: "{" + ", ".join(map(": ".join, pairs)) + "}"
        )
    ),
)


@given(st.sampled_from(["labels", "taints", "size", "nodes", "dedicated", "cpu"]), YAML)
def test_any_shape_gives_a_plan_or_a_message(field, value):
    with suppress(InputError):
        assert read_plan(f"pools: [{{name: a, {field}: {value}}}]", "plan").pools[0].name == "a"
