"""Times every job and command on the filled database, each in a new process, start-up included.

python -m benchmarks.scale.jobs DUMP [--prices CATALOG.csv] [--only NAME...] [--skip NAME...] [--timeout S]

DUMP is the one that the database was filled from. Polls and samples read it from `api_server`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import django


def measure(command, env, timeout):
    """Its wall seconds, CPU seconds and peak resident MB, and how it failed if it did."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL, stderr=errors)
        limit = threading.Timer(timeout, child.kill)
        limit.start()
        _, status, used = os.wait4(child.pid, 0)
        limit.cancel()
        seconds, code = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read().decode().strip().rpartition("\n")[2][:120]
    note = "stopped unfinished" if seconds >= timeout else f"status {code} {said}" if code else ""
    return seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6, note


@contextmanager
def api_server(dump):
    command = [sys.executable, "-m", "benchmarks.scale.api_server", dump]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def report(bench, options):
    from benchmarks.scale import work

    def matches(title, patterns):
        return any(
            fnmatchcase(name, pattern) for pattern in patterns for name in (title, title.split(":")[0])
        )

    print("| Job or command | Wall, s | CPU, s | Peak, MB | Deadline, s | |\n|---|--:|--:|--:|--:|---|")
    pieces = work.everything(bench)
    chosen = [p for p in pieces if matches(p.title, options.only) and not matches(p.title, options.skip)]
    for piece in chosen:
        with piece.prepared() as (command, env):
            wall, cpu, peak, note = measure(command, env, options.timeout)
        deadline = f"{piece.deadline.total_seconds():,.0f}" if piece.deadline else ""
        row = (piece.title, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:,.0f}", deadline, note or piece.error)
        print(f"| {' | '.join(row)} |", flush=True)
    if left_out := [piece.title for piece in pieces if piece not in chosen]:
        print(f"\nLeft out as asked: {', '.join(left_out)}.")
    print(f"\nNo way to run here: {', '.join(work.without_a_way(pieces))}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump")
    parser.add_argument("--prices", help="for `guardrails rightscale`")
    names = {"nargs": "+", "metavar": "NAME"}
    parser.add_argument("--only", default=["*"], help="such as poll or 'guardrails *'", **names)
    parser.add_argument("--skip", default=[], **names)
    parser.add_argument("--timeout", type=float, default=600, help="for each, in seconds")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "guardrails.settings")
    django.setup()
    from benchmarks.scale.work import Bench

    with api_server(options.dump) as address, tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.dump, options.prices, Path(folder))
        with bench.polled_from(address):
            report(bench, options)


if __name__ == "__main__":
    main()
