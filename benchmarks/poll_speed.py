"""Times `guardrails poll` on both databases, taking turns with kube-resource-report on the same cluster.

python -m benchmarks.poll_speed KUBECONFIG [--peer PATH/TO/kube-resource-report]
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.services.product import Product
from tests.services.stores import run_postgres


def measure(command, env):
    """Wall seconds, CPU seconds and peak resident MB of one run."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(command, env=env, stdout=output, stderr=output)
        _, status, used = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            output.seek(0)
            raise SystemExit(output.read().decode()[-2000:])
    return seconds, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kubeconfig")
    parser.add_argument("--peer")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, run_postgres(durable=True) as postgres:
        contenders = {}
        for name, env in (("SQLite", {}), ("PostgreSQL", {"DATABASE_URL": postgres.create_database()})):
            product = Product(Path(tempfile.mkdtemp(dir=scratch)))
            product.env |= env
            product.run("cluster", "add", "bench", "--kubeconfig", Path(options.kubeconfig).absolute())
            contenders[f"guardrails poll, {name}"] = [*product.command, "poll"], product.env
        if options.peer:
            report = [
                "--kubeconfig-path",
                options.kubeconfig,
                "--no-ingress-status",
                tempfile.mkdtemp(dir=scratch),
            ]
            contenders["kube-resource-report"] = [options.peer, *report], os.environ
        runs = {name: [] for name in contenders}
        for _ in range(options.rounds):
            for name, (command, env) in contenders.items():
                runs[name].append(measure(command, env))
    for name, results in runs.items():
        wall, cpu, memory = (statistics.median(column) for column in zip(*results, strict=True))
        each = ", ".join(f"{result[0]:.2f}" for result in results)
        print(f"{name:30} {wall:6.2f} s ({each}), {cpu:5.2f} s of CPU, {memory:4.0f} MB")


if __name__ == "__main__":
    main()
