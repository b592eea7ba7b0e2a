import io
import json

import pytest
from django.core.management import CommandError, call_command

from monitoring.kube.resources import MIB

HEADER = "timestamp,namespace,workload,container,cpu_m,memory_bytes\n"
START = 1_798_761_600


def rightsize(tmp_path, rows, *options):
    usage = tmp_path / "usage.csv"
    usage.write_text(HEADER + "".join(f"{row}\n" for row in rows))
    printed = io.StringIO()
    call_command("rightsize", "--usage", str(usage), *options, stdout=printed, stderr=io.StringIO())
    return printed.getvalue()


def steady(name, readings):
    return [f"{START + 300 * step},shop,{name},main,100,{200 * MIB}" for step in range(readings)]


def test_it_gives_the_figures_that_the_server_gives(tmp_path):
    rows = steady("web", 4 * 288)[::-1] + steady("new", 2)
    new, web = json.loads(rightsize(tmp_path, rows, "--format", "json"))["containers"]
    assert (web["cpu_request_m"], web["memory_request_bytes"], web["memory_limit_bytes"]) == (
        118,
        212 * MIB,
        353 * MIB,
    )
    assert (new["cpu_request_m"], new["declined"]) == (None, "Only 10 min of history; advice needs a day.")


def test_the_table_shows_quantities_to_paste(tmp_path):
    row = rightsize(tmp_path, steady("web", 4 * 288), "--profile", "lean").splitlines()[1]
    assert row.split()[:4] == ["shop", "web", "main", "110m"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"{START},shop,web,main,-5,1", "line 2: cpu_m '-5' is not between"),
        (f"{START},shop,,main,5,1", "line 2: workload '' is not a Kubernetes name"),
        (f"{START},shop,web,main,5,1\n{START},SHOP,web,main,5,1", "line 3: .* only in letter case"),
        ("Total,,,,5,1", "line 2"),
    ],
)
def test_bad_input_ends_with_status_2(tmp_path, row, message):
    with pytest.raises(CommandError, match=f"usage.csv, {message}") as raised:
        rightsize(tmp_path, [row])
    assert raised.value.returncode == 2
