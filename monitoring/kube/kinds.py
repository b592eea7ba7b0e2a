"""The kinds that a snapshot is made of, and where the API serves them."""

from functools import lru_cache
from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    api_version: str
    plural: str
    namespaced: bool = True
    optional: bool = False  # an add-on: where it is not installed, there are none of it

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def path(self, namespace: str = "", name: str = "") -> str:
        root = "/apis" if self.group else "/api"
        scope = f"/namespaces/{namespace}" if namespace and self.namespaced else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}" + (f"/{name}" if name else "")


# The largest lists come first, so that they are fetched first.
KINDS = {
    kind.name: kind
    for kind in (
        Kind("Pod", "v1", "pods"),
        Kind("Deployment", "apps/v1", "deployments"),
        Kind("PodMetrics", "metrics.k8s.io/v1beta1", "pods"),
        Kind("ReplicaSet", "apps/v1", "replicasets"),
        Kind("Node", "v1", "nodes", namespaced=False),
        Kind("NodeMetrics", "metrics.k8s.io/v1beta1", "nodes", namespaced=False),
        Kind("Namespace", "v1", "namespaces", namespaced=False),
        Kind("StatefulSet", "apps/v1", "statefulsets"),
        Kind("DaemonSet", "apps/v1", "daemonsets"),
        Kind("Job", "batch/v1", "jobs"),
        Kind("CronJob", "batch/v1", "cronjobs"),
        Kind("ReplicationController", "v1", "replicationcontrollers"),
        Kind("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets"),
        Kind("HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers"),
        Kind("ResourceQuota", "v1", "resourcequotas"),
        Kind("LimitRange", "v1", "limitranges"),
        Kind("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", namespaced=False),
        Kind("PersistentVolume", "v1", "persistentvolumes", namespaced=False),
        Kind("PersistentVolumeClaim", "v1", "persistentvolumeclaims"),
        Kind("DeploymentConfig", "apps.openshift.io/v1", "deploymentconfigs", optional=True),
        Kind("Rollout", "argoproj.io/v1alpha1", "rollouts", optional=True),
        Kind("Notebook", "kubeflow.org/v1", "notebooks", optional=True),
        Kind("ClusterResourceQuota", "quota.openshift.io/v1", "clusterresourcequotas", False, optional=True),
        Kind("NodePool", "karpenter.sh/v1", "nodepools", namespaced=False, optional=True),
        Kind("MachineAutoscaler", "autoscaling.openshift.io/v1beta1", "machineautoscalers", optional=True),
        Kind("ConfigMap", "v1", "configmaps", optional=True),  # only the cluster autoscaler's status
    )
}


@lru_cache(maxsize=256)
def known_kind(api_version: str, name: str) -> Kind | None:
    """The group decides too: Longhorn has a Node and Volcano a Job. Old dumps may leave it out."""
    kind = KINDS.get(name)
    if kind and (not api_version or api_version.rpartition("/")[0] in (kind.group, "extensions")):
        return kind
    return None
