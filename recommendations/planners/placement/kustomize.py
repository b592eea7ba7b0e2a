"""New pod specs as kustomize patch transformers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from monitoring.kube.constraints import NodeTerm, Requirement, Toleration
from monitoring.kube.documents import reads_as_text
from monitoring.kube.pods import PodSpec, Ref
from monitoring.kube.snapshot import Snapshot
from monitoring.kube.workloads import Template
from recommendations.planners.placement.marks import PARTITION_CLASS_PREFIX
from recommendations.planners.rightscale.exports import dns_label

Json = dict[str, Any]
Files = dict[str, str]  # text by file name

_ENTRY_NOTE = (
    "# Add each line to the kustomization.yaml that builds its namespace: placement, then partitions.\n"
)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    style = "|" if "\n" in text else None if reads_as_text(text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def as_yaml(documents: Iterable[object], **style: Any) -> str:
    text: str = yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=110, **style)
    return text


def transformer_files(specs: Mapping[Ref, PodSpec], snapshot: Snapshot, prefix: str) -> Files:
    """A file for each namespace, and the entry that lists them.

    A workload that already has its spec is included: that may be the work of these very files.
    """
    by_namespace: dict[str, dict[Ref, Json]] = defaultdict(dict)
    for ref, spec in specs.items():
        workload = snapshot.workload_by_ref[ref]
        if workload.template:
            holder = workload.template_owner or ref
            known = snapshot.workload_by_ref.get(holder)
            api_version = known.api_version if known else "apps/v1"
            patch = as_yaml([_operations(workload.template, spec)])
            by_namespace[ref.namespace][holder] = _transformer(prefix, holder, api_version, patch)
    files = {
        f"{prefix}-{dns_label(namespace)}.yaml": as_yaml(transformers.values())
        for namespace, transformers in sorted(by_namespace.items())
    }
    return {"kustomization-entry.yaml": _ENTRY_NOTE + as_yaml([{"transformers": list(files)}])} | files


def _transformer(prefix: str, ref: Ref, api_version: str, patch: str) -> Json:
    target = {"group": api_version.rpartition("/")[0], **ref._asdict()}
    return {
        "apiVersion": "builtin",
        "kind": "PatchTransformer",
        "metadata": {"name": f"{prefix}.{ref.namespace}.{ref.kind.lower()}.{ref.name}"},
        # These are regular expressions.
        "target": {field: re.sub(r"([^\w-])", r"\\\1", text) for field, text in target.items() if text},
        "patch": patch,
    }


def _operations(template: Template, spec: PodSpec) -> list[Json]:
    """`add` sets a value whether or not there is one, but needs the parent."""
    values: Json = {"nodeSelector": spec.node_selector}
    affinity = _node_affinity(spec)
    anti_affinity = spec.required_anti_affinity or spec.preferred_anti_affinity
    if anti_affinity or spec.required_affinity or spec.preferred_affinity:
        values["affinity/nodeAffinity"] = affinity
    else:
        values["affinity"] = {"nodeAffinity": affinity} if affinity else {}
    values["tolerations"] = [toleration_fields(toleration) for toleration in spec.tolerations]
    if spec.priority_class.startswith(PARTITION_CLASS_PREFIX):
        values["priorityClassName"] = spec.priority_class
    return [{"op": "add", "path": f"{template.path}/spec/{key}", "value": v} for key, v in values.items()]


def _node_affinity(spec: PodSpec) -> Json:
    affinity: Json = {}
    if spec.required_node_terms is not None:
        terms = [_term(term) for term in spec.required_node_terms]
        affinity["requiredDuringSchedulingIgnoredDuringExecution"] = {"nodeSelectorTerms": terms}
    if spec.preferred_node_terms:
        affinity["preferredDuringSchedulingIgnoredDuringExecution"] = [
            {"weight": term.weight, "preference": _term(term)} for term in spec.preferred_node_terms
        ]
    return affinity


def _term(term: NodeTerm) -> Json:
    parts = {"matchExpressions": term.labels, "matchFields": term.fields}
    return {name: [_expression(wanted) for wanted in part] for name, part in parts.items() if part}


def _expression(wanted: Requirement) -> Json:
    values = {"values": list(wanted.values)} if wanted.values else {}
    return {"key": wanted.key, "operator": wanted.operator, **values}


def toleration_fields(toleration: Toleration) -> Json:
    fields = {
        "key": toleration.key,
        "operator": toleration.operator,
        "value": toleration.value,
        "effect": toleration.effect,
        "tolerationSeconds": toleration.seconds,
    }
    return {name: value for name, value in fields.items() if value not in ("", None)}
