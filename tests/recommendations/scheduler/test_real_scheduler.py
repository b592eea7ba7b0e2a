import pytest

from tests.recommendations.scheduler.differential import FILTERS, compare_placements, compare_preemptions


@pytest.mark.parametrize(("policy", "seed"), [("spread", 1), ("binpack", 2)])
def test_verdicts_reasons_and_choices_are_the_real_schedulers(control_plane, policy, seed):
    tally = compare_placements(control_plane, policy, seed, worlds=40, rounds=13)

    assert tally.cases == 520
    assert tally.wrong_verdicts == []
    assert tally.wrong_reasons == []
    assert len(tally.wrong_choices) <= tally.placed // 100
    assert tally.contested > 150
    assert set(tally.filters) == set(FILTERS.values())


def test_preemption_takes_the_real_schedulers_victims(control_plane):
    tally = compare_preemptions(control_plane, "spread", seed=3, worlds=40)

    assert tally.wrong_verdicts == []
    assert tally.wrong_choices == []
    assert tally.placed >= 15
    assert tally.violations >= 2
