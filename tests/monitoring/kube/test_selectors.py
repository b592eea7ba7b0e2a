import pytest

from monitoring.errors import InputError
from monitoring.kube.policies import Budget
from monitoring.kube.selectors import parse_selector
from monitoring.kube.snapshot import Snapshot

LABELS = {"app": "web", "example.test/tier": "front", "size": "3", "blank": ""}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        (" ", True),
        ("app=web,example.test/tier in (back, front),!canary", True),
        ("app == web , size>2", True),
        ("size<3", False),
        ("app!=web", False),
        ("other!=web", True),
        ("app notin (web,db)", False),
        ("blank=", True),
        ("app=web,other", False),
    ],
)
def test_selectors_match_as_in_kubectl(text, matches):
    assert parse_selector(text).matches(LABELS) is matches


@pytest.mark.parametrize("text", ["a=b,", "a: b", "a in (b", "a in ()", "=b", "a>b", "a=b c", "a," * 3000])
def test_a_malformed_selector_is_refused(text):
    with pytest.raises(InputError, match="label"):
        parse_selector(text)


def test_looking_budgets_up_by_label_finds_just_those_that_cover():
    texts = ["", "app=a", "app in (a,b)", "app=a,tier=x", "tier!=x,app=b", "app", "!app"]
    budgets = tuple(
        Budget(namespace, f"budget-{number}", selector)
        for namespace in ("one", "two")
        for number, selector in enumerate([None, *map(parse_selector, texts)])
    )
    for labels in ({}, {"app": "a"}, {"app": "b"}, {"app": "a", "tier": "x"}, {"app": "c", "tier": "x"}):
        covering = [budget for budget in budgets if budget.covers("one", labels)]
        assert Snapshot(budgets=budgets).budgets_covering("one", labels) == covering
