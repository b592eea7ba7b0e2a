import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitoring.errors import InputError
from monitoring.kube.quantities import format_quantity, parse_nanos, parse_quantity


@pytest.mark.parametrize(
    ("resource", "text", "expected"),
    [
        ("memory", "1288490188800m", 1_288_490_189),
        ("memory", "2.5Gi", 2_684_354_560),
        ("memory", "3G", 3_000_000_000),
        ("memory", "1e3", 1000),
        ("memory", "1E3", 1000),
        ("memory", "1E", 10**18),
        ("memory", "9Ei", 2**63 - 1),
        ("memory", "9007199254740993", 9_007_199_254_740_993),
        ("cpu", "0.1m", 1),
        ("cpu", ".2", 200),
        ("cpu", "+5.", 5000),
        ("cpu", "1500000n", 2),
        ("cpu", 0.07, 70),
        ("limits.cpu", 2, 2000),
        ("nvidia.com/gpu", "1", 1),
    ],
)
def test_quantities_are_exact(resource, text, expected):
    assert parse_quantity(resource, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "abc",
        "",
        ".",
        "Gi",
        "1K",
        "1mi",
        "1KB",
        "1e1.5",
        "1e3Ki",
        "1 Gi",
        "1_000",
        "NaN",
        "-1",
        "1e999",
        "1\n",
    ],
)
def test_anything_else_is_an_error_and_never_zero(text):
    with pytest.raises(InputError, match="quantity"):
        parse_quantity("memory", text)


def test_less_than_a_nano_rounds_up():
    assert parse_nanos("0.1n") == 1


def test_patches_use_the_spellings_that_people_do():
    amounts = [("cpu", 250), ("cpu", 2000), ("memory", 3 * 2**29), ("memory", 3 * 10**9), ("pods", 1024)]
    assert [format_quantity(*amount) for amount in amounts] == ["250m", "2", "1536Mi", "3G", "1024"]


@settings(derandomize=True)
@given(
    st.sampled_from(["cpu", "memory", "pods"]),
    st.integers(0, 2**22),
    st.sampled_from([1, 1000, 2**20, 2**40]),
)
def test_what_is_formatted_parses_back(resource, count, unit):
    assert parse_quantity(resource, format_quantity(resource, count * unit)) == count * unit
