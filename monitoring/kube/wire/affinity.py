"""Affinity, spread and tolerations."""

from monitoring.kube.constraints import NodeTerm, PodTerm, Spread, Toleration
from monitoring.kube.wire.meta import Count, Expression, LabelSelector, Long, Wire, selector_of


class NodeSelectorTerm(Wire, frozen=True):
    match_expressions: tuple[Expression, ...] = ()
    match_fields: tuple[Expression, ...] = ()

    def record(self, weight: int = 0) -> NodeTerm:
        labels = tuple(expression.record() for expression in self.match_expressions)
        return NodeTerm(labels, tuple(expression.record() for expression in self.match_fields), weight)


class NodeSelector(Wire, frozen=True):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()

    def terms(self) -> tuple[NodeTerm, ...]:
        return tuple(term.record() for term in self.node_selector_terms)


class PreferredNodeTerm(Wire, frozen=True):
    weight: Count = 0
    preference: NodeSelectorTerm = NodeSelectorTerm()


class PodAffinityTerm(Wire, frozen=True):
    topology_key: str = ""
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()

    def record(self, weight: int = 0) -> PodTerm:
        return PodTerm(
            self.topology_key,
            selector_of(self.label_selector),
            self.namespaces,
            selector_of(self.namespace_selector),
            self.match_label_keys,
            self.mismatch_label_keys,
            weight,
        )


class PreferredPodTerm(Wire, frozen=True):
    weight: Count = 0
    pod_affinity_term: PodAffinityTerm = PodAffinityTerm()


_RULE_NAMES = {
    "required": "requiredDuringSchedulingIgnoredDuringExecution",
    "preferred": "preferredDuringSchedulingIgnoredDuringExecution",
}


class NodeRules(Wire, frozen=True, rename=_RULE_NAMES):
    required: NodeSelector | None = None
    preferred: tuple[PreferredNodeTerm, ...] = ()

    def required_terms(self) -> tuple[NodeTerm, ...] | None:
        return None if self.required is None else self.required.terms()

    def preferred_terms(self) -> tuple[NodeTerm, ...]:
        return tuple(term.preference.record(term.weight) for term in self.preferred)


class PodRules(Wire, frozen=True, rename=_RULE_NAMES):
    required: tuple[PodAffinityTerm, ...] = ()
    preferred: tuple[PreferredPodTerm, ...] = ()

    def required_terms(self) -> tuple[PodTerm, ...]:
        return tuple(term.record() for term in self.required)

    def preferred_terms(self) -> tuple[PodTerm, ...]:
        return tuple(term.pod_affinity_term.record(term.weight) for term in self.preferred)


class Affinity(Wire, frozen=True):
    node_affinity: NodeRules = NodeRules()
    pod_affinity: PodRules = PodRules()
    pod_anti_affinity: PodRules = PodRules()


class SpreadConstraint(Wire, frozen=True):
    topology_key: str
    max_skew: Count = 1
    when_unsatisfiable: str = "DoNotSchedule"
    label_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    min_domains: Count = 1
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"

    def record(self) -> Spread:
        return Spread(
            self.topology_key,
            self.max_skew,
            required=self.when_unsatisfiable == "DoNotSchedule",
            selector=selector_of(self.label_selector),
            match_label_keys=self.match_label_keys,
            min_domains=self.min_domains,
            honours_node_affinity=self.node_affinity_policy == "Honor",
            honours_taints=self.node_taints_policy == "Honor",
        )


class PodToleration(Wire, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: Long | None = None

    def record(self) -> Toleration:
        return Toleration(
            self.key, self.operator or "Equal", self.value, self.effect, self.toleration_seconds
        )
