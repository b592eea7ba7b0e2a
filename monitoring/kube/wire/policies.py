"""Namespaces, budgets, pod autoscalers, quotas, limit ranges, priority classes and storage."""

from msgspec import field

from monitoring.kube import policies
from monitoring.kube.annotations import kept_annotations
from monitoring.kube.constraints import Requirement
from monitoring.kube.pods import Ref
from monitoring.kube.quantities import parse_millis, parse_resources
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, MEMORY, Resources
from monitoring.kube.wire.meta import Count, LabelSelector, Object, Quantities, Wire, selector_of
from monitoring.kube.wire.workloads import Target


class NamespaceObject(Object, frozen=True):
    def record(self) -> policies.Namespace:
        meta = self.metadata
        labels = meta.labels | {"kubernetes.io/metadata.name": meta.name}
        return policies.Namespace(meta.name, labels, kept_annotations(meta.annotations))


class BudgetSpec(Wire, frozen=True):
    selector: LabelSelector | None = None
    min_available: int | str = ""
    max_unavailable: int | str = ""
    unhealthy_pod_eviction_policy: str = "IfHealthyBudget"


class BudgetStatus(Wire, frozen=True):
    observed_generation: int = 0
    disruptions_allowed: Count | None = None
    current_healthy: Count | None = None
    desired_healthy: Count | None = None


class BudgetObject(Object, frozen=True):
    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus = BudgetStatus()

    def record(self) -> policies.Budget:
        meta, spec = self.metadata, self.spec
        status = self.status if self.status.observed_generation >= meta.generation else BudgetStatus()
        return policies.Budget(
            meta.namespace,
            meta.name,
            selector_of(spec.selector),
            str(spec.min_available),
            str(spec.max_unavailable),
            status.disruptions_allowed,
            status.current_healthy,
            status.desired_healthy,
            spec.unhealthy_pod_eviction_policy,
        )


class MetricTarget(Wire, frozen=True):
    average_utilization: Count | None = None


class ResourceMetric(Wire, frozen=True):
    name: str = ""
    container: str = ""
    target: MetricTarget = MetricTarget()
    target_average_utilization: Count | None = None  # autoscaling/v2beta1


class Metric(Wire, frozen=True):
    resource: ResourceMetric | None = None
    container_resource: ResourceMetric | None = None


class HpaSpec(Wire, frozen=True):
    scale_target_ref: Target
    max_replicas: Count
    min_replicas: Count = 1
    metrics: tuple[Metric, ...] = ()
    # The only target in autoscaling/v1, and the default of every version.
    cpu_percent: Count = field(default=80, name="targetCPUUtilizationPercentage")


class HpaObject(Object, frozen=True):
    spec: HpaSpec

    def record(self) -> policies.Hpa:
        meta, spec = self.metadata, self.spec
        targets = [
            policies.UtilisationTarget(source.name, percent, source.container)
            for metric in spec.metrics
            if (source := metric.resource or metric.container_resource)
            and (percent := source.target.average_utilization or source.target_average_utilization)
        ]
        return policies.Hpa(
            meta.name,
            Ref(meta.namespace, spec.scale_target_ref.kind, spec.scale_target_ref.name),
            spec.max_replicas,
            spec.min_replicas,
            tuple(targets) if spec.metrics else (policies.UtilisationTarget(CPU, spec.cpu_percent),),
        )


class Scope(Wire, frozen=True):
    scope_name: str
    operator: str
    values: tuple[str, ...] = ()


class ScopeSelector(Wire, frozen=True):
    match_expressions: tuple[Scope, ...] = ()


class QuotaSpec(Wire, frozen=True):
    hard: Quantities = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = ScopeSelector()

    def requirements(self) -> tuple[Requirement, ...]:
        selected = self.scope_selector.match_expressions
        return (
            *(Requirement(scope, "Exists") for scope in self.scopes),
            *(Requirement(scope.scope_name, scope.operator, scope.values) for scope in selected),
        )


class QuotaStatus(Wire, frozen=True):
    used: Quantities = {}


def _spelled_in_full(quantities: Quantities) -> Resources:
    amounts: Resources = {}
    for key, amount in parse_resources(quantities).items():
        is_short = key in (CPU, MEMORY, EPHEMERAL_STORAGE) or key.startswith("hugepages-")
        name = f"requests.{key}" if is_short else key
        amounts[name] = min(amount, amounts.get(name, amount))
    return amounts


class QuotaObject(Object, frozen=True):
    spec: QuotaSpec = QuotaSpec()
    status: QuotaStatus = QuotaStatus()

    def record(self) -> policies.Quota:
        hard, used = _spelled_in_full(self.spec.hard), _spelled_in_full(self.status.used)
        namespaces = (self.metadata.namespace,)
        return policies.Quota(self.metadata.name, namespaces, hard, used, self.spec.requirements())


class ClusterQuotaSpec(Wire, frozen=True):
    quota: QuotaSpec = QuotaSpec()


class NamespaceShare(Wire, frozen=True):
    namespace: str


class ClusterQuotaStatus(Wire, frozen=True):
    total: QuotaStatus = QuotaStatus()
    namespaces: tuple[NamespaceShare, ...] = ()


class ClusterQuotaObject(Object, frozen=True):
    spec: ClusterQuotaSpec = ClusterQuotaSpec()
    status: ClusterQuotaStatus = ClusterQuotaStatus()

    def record(self) -> policies.Quota:
        return policies.Quota(
            self.metadata.name,
            tuple(share.namespace for share in self.status.namespaces),
            _spelled_in_full(self.spec.quota.hard),
            _spelled_in_full(self.status.total.used),
            self.spec.quota.requirements(),
            cluster_wide=True,
        )


class Limit(Wire, frozen=True):
    type: str = ""
    min: Quantities = {}
    max: Quantities = {}
    default: Quantities = {}
    default_request: Quantities = {}
    max_limit_request_ratio: Quantities = {}


class LimitRangeSpec(Wire, frozen=True):
    limits: tuple[Limit, ...] = ()


class LimitRangeObject(Object, frozen=True):
    spec: LimitRangeSpec = LimitRangeSpec()

    def record(self) -> list[policies.LimitRange]:
        return [
            policies.LimitRange(
                self.metadata.namespace,
                self.metadata.name,
                limit.type,
                parse_resources(limit.min),
                parse_resources(limit.max),
                parse_resources(limit.default),
                parse_resources(limit.default_request),
                {name: parse_millis(ratio) / 1000 for name, ratio in limit.max_limit_request_ratio.items()},
            )
            for limit in self.spec.limits
        ]


class PriorityClassObject(Object, frozen=True):
    value: Count = 0
    global_default: bool = False
    preemption_policy: str = ""

    def record(self) -> policies.PriorityClass:
        return policies.PriorityClass(
            self.metadata.name, self.value, self.global_default, self.preemption_policy
        )
