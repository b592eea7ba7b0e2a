"""The annotations that are kept. Others, such as the last applied configuration, can hold secrets."""

from collections.abc import Mapping
from typing import Any

from monitoring.kube.record import Labels

_MAX_VALUE_LENGTH = 2048
_OWN_PREFIX = "guardrails.dev/"
_KEPT = frozenset(
    {
        # Runtimes: whose they are, and when they were last used.
        "hub.jupyter.org/username",
        "hub.jupyter.org/servername",
        "opendatahub.io/username",
        "notebooks.kubeflow.org/last-activity",
        "notebooks.kubeflow.org/creator",
        "kubeflow-resource-stopped",
        "user",
        # Autoscalers and evictions.
        "cluster-autoscaler.kubernetes.io/safe-to-evict",
        "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes",
        "cluster-autoscaler.kubernetes.io/scale-down-disabled",
        "karpenter.sh/do-not-disrupt",
        "karpenter.sh/do-not-evict",
        "karpenter.sh/do-not-consolidate",
        "descheduler.alpha.kubernetes.io/evict",
        "descheduler.alpha.kubernetes.io/prefer-no-eviction",
        "kubernetes.io/config.mirror",
        "machine.openshift.io/machine",
        "cluster.x-k8s.io/owner-name",
        # Who deploys it.
        "argocd.argoproj.io/tracking-id",
        "kustomize.toolkit.fluxcd.io/reconcile",
        "meta.helm.sh/release-name",
        "meta.helm.sh/release-namespace",
        "openshift.io/deployment-config.name",
        # Namespaces: whose they are, and what admission adds to their pods.
        "openshift.io/requester",
        "openshift.io/display-name",
        "openshift.io/node-selector",
        "scheduler.alpha.kubernetes.io/node-selector",
        "scheduler.alpha.kubernetes.io/defaultTolerations",
    }
)
_NONE: Labels = {}


def kept_annotations(annotations: Mapping[str, Any]) -> Labels:
    if not annotations:
        return _NONE
    kept = {
        key: value[:_MAX_VALUE_LENGTH]
        for key, value in annotations.items()
        if (key in _KEPT or key.startswith(_OWN_PREFIX)) and isinstance(value, str)
    }
    return kept or _NONE
