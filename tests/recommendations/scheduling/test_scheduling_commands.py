import json

import pytest
from django.core.management import CommandError, call_command

from tests import builders as b
from tests.recommendations.scheduling.cluster import OBJECTS


@pytest.fixture
def run(tmp_path, capsys):
    def command(name, *arguments, objects=OBJECTS, status=0):
        dump = tmp_path / "dump.json"
        dump.write_text(json.dumps(b.as_list(objects)))
        ended = 0
        try:
            call_command(name, str(dump), *map(str, arguments))
        except SystemExit as stop:
            ended = stop.code
        assert ended == status
        output = capsys.readouterr().out
        return json.loads(output) if "json" in arguments else output

    return command


def test_simulate_keeps_to_the_contract(run):
    result = run(
        "simulate", "--policy", "binpack", "--format", "json", objects=[OBJECTS[:3], b.pod("huge", cpu="99")]
    )

    assert result["placed"] == len(result["placements"]) == 8
    assert set(result["placements"][0]) == {"namespace", "pod", "node"}
    assert [(pod["namespace"], pod["pod"]) for pod in result["unplaced"]] == [("default", "huge")]
    assert "not enough cpu" in result["unplaced"][0]["reasons"][0]
    assert result["seconds"] >= 0


def test_rebalance_keeps_to_the_contract(run):
    (move,) = run("rebalance", "--by", "requests", "--ceiling", "0.7", "--format", "json")["moves"]

    assert (
        move.items()
        >= {"namespace": "default", "pod": "web-0", "from": "hot", "to": "cold", "cordon": False}.items()
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["simulate"], 0, "of 9 pods"),
        (["rebalance"], 0, "default/web-0  1 core  128 MiB  hot   cold"),
        (["rebalance", "--ceiling", "0.9"], 0, "nothing needs to move"),
        (["rebalance", "--ceiling", "0.1"], 1, "could push another node over"),
        (["rebalance", "--by", "usage"], 1, "needs node and pod metrics"),
        (["fit", "--replicas", "6", "--cpu", "1"], 0, "Yes"),
        (["fit", "--replicas", "7", "--cpu", "1"], 1, "6 of 7"),
        (["lose"], 1, "node hot  short"),
        (["lose", "--node", "cold"], 0, "If cold were lost"),
        (["why"], 0, "not enough cpu (needs 9 cores, at most 4 cores free) (cold, hot)"),
        (["why", "--pod", "default/web-0"], 0, "points: least_allocated"),
        (["policies"], 0, "binpack"),
    ],
)
def test_tables_and_exit_statuses(run, arguments, status, words):
    assert words in run(*arguments, status=status)


def test_files_of_manifests_and_policies(run, tmp_path):
    manifests, policies = tmp_path / "new.json", tmp_path / "policies.yaml"
    manifests.write_text(json.dumps(b.as_list(b.deployment("new", schedulerName="volcano"))))
    policies.write_bytes("\ufeffvolcano:\r\n  weights: {most_allocated: 1}\r\n".encode())

    assert run("fit", "-f", manifests, "--format", "json", status=1)["verdict"] == "unknown"
    assert run("fit", "-f", manifests, "--policies", policies, "--format", "json")["verdict"] == "fits"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["rebalance", "--ceiling", "70"], "<= 1.0 - at `--ceiling`"),
        (["rebalance", "--ceiling", "nan"], "--ceiling"),
        (["simulate", "--policies", "missing.yaml"], "missing.yaml: No such file"),
        (["fit", "--cpu", "1 core"], "not a quantity"),
        (["lose", "--zone", "mars"], "no node or zone named mars"),
    ],
)
def test_bad_input_names_its_cause(run, arguments, cause):
    with pytest.raises(CommandError, match=cause) as error:
        run(*arguments)

    assert error.value.returncode == 2
