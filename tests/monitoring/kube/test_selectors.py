import pytest

from monitoring.errors import InputError
from monitoring.kube.selectors import parse_selector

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
