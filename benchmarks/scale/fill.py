"""Fills the configured, empty database with a dump's cluster, as 30 days of running would have left it.

python -m benchmarks.scale.fill DUMP [--prices CATALOG.csv] [--skip JOB...]

The cluster is marked as imported, so it never ages and nothing polls it.
"""

import argparse
import os
from pathlib import Path

import django


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump")
    parser.add_argument("--prices", type=Path, help="a price list for right-scaling")
    parser.add_argument("--skip", nargs="+", default=[], metavar="JOB", help="planners to leave out")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "guardrails.settings")
    django.setup()
    from benchmarks.scale.past import fill
    from benchmarks.scale.storage import print_sizes

    fill(options.dump, options.prices, options.skip)
    print_sizes()


if __name__ == "__main__":
    main()
