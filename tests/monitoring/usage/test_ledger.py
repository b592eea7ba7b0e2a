import numpy as np

from monitoring.kube.pods import Ref
from monitoring.usage import ledger
from monitoring.usage.tracks import PodTrack, add_pods


def test_folding_a_few_containers_at_a_time_gives_the_same_rollups(monkeypatch):
    random = np.random.default_rng(0)
    pods = [
        PodTrack(
            Ref("ns", "Deployment", f"app-{n % 5}"),
            "",
            {},
            {"main": dict(zip(ledger.USAGE, used, strict=True))},
        )
        for n, used in enumerate(random.uniform(1, 1e9, (12, 2, 60)))
    ]

    def folded():
        book = ledger.Ledger(0, 60, 60)
        add_pods(book, pods)
        return {series: days[0].pack() for series, days in book.rollups().items()}

    at_once = folded()
    monkeypatch.setattr(ledger, "_READINGS_AT_ONCE", 100)
    assert folded() == at_once
