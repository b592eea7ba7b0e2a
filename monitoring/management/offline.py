"""The base of the commands that read a dump or a live cluster, and store nothing."""

import gc
import os
import sys
from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.kube.snapshot import Snapshot
from monitoring.management.base import Command, moment
from monitoring.sources.connection import from_kubeconfig_file
from monitoring.sources.dumps import read_dumps
from monitoring.sources.partial_dumps import doubt_about_pods

READ_TIMEOUT = timedelta(minutes=5)
READER_LEFT = 141  # what a shell reports for SIGPIPE


class DumpCommand(Command):
    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(READER_LEFT)
        finally:
            gc.freeze()  # or the snapshot is searched for cycles at exit

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "dumps",
            nargs="*",
            metavar="DUMP",
            help="a file, folder, .tar.gz or .zip, or - for standard input",
        )
        parser.add_argument(
            "--context", metavar="NAME", help="read this kubeconfig context instead of a dump"
        )
        parser.add_argument("--kubeconfig", metavar="FILE", help="default: $KUBECONFIG or ~/.kube/config")
        parser.add_argument("--at", type=moment, metavar="TIME", help="judge a dump as of this time")
        self.add_format(parser)

    def snapshot(self, options: dict[str, Any]) -> Snapshot:
        live = options["context"] or options["kubeconfig"]
        if bool(live) == bool(options["dumps"]):
            raise InputError("Give either a dump, or --context NAME to read a live cluster.")
        if live:
            from monitoring.sources.live import read_cluster

            connection = from_kubeconfig_file(options["kubeconfig"], options["context"] or "")
            return read_cluster(connection, timeout=READ_TIMEOUT)
        dump = read_dumps(options["dumps"], at=options["at"])
        if dump.files_skipped:
            self.warn(f"Skipped {wording.count(dump.files_skipped, 'unrelated file')}.")
        return dump.snapshot

    def whole_snapshot(self, options: dict[str, Any]) -> Snapshot:
        """For a command that has no answer on nodes whose load is unknown."""
        snapshot = self.snapshot(options)
        if options["dumps"] and snapshot.nodes and not snapshot.knows_node_load:
            raise InputError(f"{', '.join(options['dumps'])}: {doubt_about_pods(snapshot)}")
        return snapshot
