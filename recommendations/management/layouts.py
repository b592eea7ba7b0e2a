"""What the commands that take a plan or partitions as a file share."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from monitoring.errors import InputError
from monitoring.kube.snapshot import Snapshot
from monitoring.management.base import content_of
from monitoring.sources.dumps import read_dumps
from recommendations.planners.partitions.scheme import Partitioning, read_scheme
from recommendations.planners.placement.kustomize import Files
from recommendations.planners.placement.plan import Plan, read_plan


def plan_in(path: str) -> Plan:
    return read_plan(content_of(path), path)


def add_manifests_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--manifests",
        action="append",
        metavar="PATH",
        help="workloads as they are in git, which take the place of the cluster's",
    )


def manifests_in(options: dict[str, Any]) -> Snapshot | None:
    return read_dumps(options["manifests"]).snapshot if options["manifests"] else None


def add_partition_arguments(parser: ArgumentParser, *, required: bool) -> None:
    parser.add_argument("--partitions", metavar="FILE", required=required, help="partitions, as YAML")
    parser.add_argument(
        "--tenant",
        action="append",
        metavar="NAME=NAMESPACE,...",
        help="whose namespaces these are; without any, each namespace is a tenant",
    )


def partitioning_in(options: dict[str, Any]) -> Partitioning:
    tenants: dict[str, str] = {}
    for text in options["tenant"] or ():
        name, _, namespaces = text.partition("=")
        if not (name.strip() and namespaces.strip()):
            raise InputError(f"--tenant {text}: write it like research=notebooks,training")
        tenants |= {namespace.strip(): name.strip() for namespace in namespaces.split(",")}
    path = options["partitions"]
    return Partitioning(read_scheme(content_of(path), path), tenants or None)


def write_files(files: Files, folder: str) -> str:
    """Returns a line that says what was written."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return f"Wrote to {folder}: {', '.join(files)}."
