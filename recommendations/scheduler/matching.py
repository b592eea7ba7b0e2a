"""Which shapes a selector, a controller or a host port takes in."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from monitoring.kube.constraints import HostPort, PodTerm, Requirement, Selector
from monitoring.kube.record import Labels
from monitoring.kube.snapshot import Snapshot
from recommendations.scheduler.shapes import Shape

Members = frozenset[int]  # indices of shapes


def narrowed(
    selector: Selector | None, labels: Labels, same: Iterable[str], different: Iterable[str] = ()
) -> Selector | None:
    """The selector with `matchLabelKeys` and `mismatchLabelKeys` filled in from the pod's own labels."""
    extra = tuple(
        Requirement(key, operator, (labels[key],))
        for operator, keys in (("In", same), ("NotIn", different))
        for key in keys
        if key in labels
    )
    return Selector(selector.requirements + extra) if selector and extra else selector


class ShapeIndex:
    """Finds the shapes that a selector matches without trying them all."""

    def __init__(self, shapes: Sequence[Shape], snapshot: Snapshot) -> None:
        self._shapes = shapes
        self._found: dict[Hashable, Members] = {}
        self._having: dict[Hashable, list[int]] = defaultdict(list)
        for number, shape in enumerate(shapes):
            self._having["namespace", shape.namespace].append(number)
            self._having["siblings", shape.namespace, shape.siblings].append(number)
            for item in shape.labels.items():
                self._having["label", shape.namespace, item].append(number)
            for port in shape.spec.host_ports:
                self._having["port", port.protocol, port.port].append(number)
        known = snapshot.namespace_by_name
        self._namespace_labels = {
            name: {"kubernetes.io/metadata.name": name} | (known[name].labels if name in known else {})
            for name in {shape.namespace for shape in shapes}
        }

    def _once(self, key: Hashable, find: Callable[[], Iterable[int]]) -> Members:
        if key not in self._found:
            self._found[key] = frozenset(find())
        return self._found[key]

    def siblings(self, shape: Shape) -> Members:
        key = ("siblings", shape.namespace, shape.siblings)
        return self._once(key, lambda: self._having[key])

    def spread_with(self, shape: Shape, selector: Selector | None) -> Members:
        # Unlike everywhere else, an empty selector counts no pods here.
        return (
            self._matching(selector, shape.namespace) if selector and selector.requirements else frozenset()
        )

    def matching_term(self, term: PodTerm, shape: Shape) -> Members:
        selector = narrowed(term.selector, shape.labels, term.match_label_keys, term.mismatch_label_keys)
        if selector is None:
            return frozenset()
        if not term.namespaces and term.namespace_selector is None:
            return self._matching(selector, shape.namespace)
        return self._once(
            (selector, term.namespaces, term.namespace_selector),
            lambda: (
                number
                for name, labels in self._namespace_labels.items()
                if name in term.namespaces
                or (term.namespace_selector and term.namespace_selector.matches(labels))
                for number in self._matching(selector, name)
            ),
        )

    def _matching(self, selector: Selector, namespace: str) -> Members:
        def find() -> Iterable[int]:
            shortlists = [
                [
                    n
                    for value in wanted.values
                    for n in self._having.get(("label", namespace, (wanted.key, value)), ())
                ]
                for wanted in selector.requirements
                if wanted.operator == "In"
            ]
            shortlist = min(shortlists, key=len, default=self._having["namespace", namespace])
            return (number for number in shortlist if selector.matches(self._shapes[number].labels))

        return self._once((selector, namespace), find)

    def using(self, ports: tuple[HostPort, ...]) -> Members:
        return self._once(
            ports,
            lambda: (
                number
                for port in ports
                for number in self._having["port", port.protocol, port.port]
                if any(_collide(port, other) for other in self._shapes[number].spec.host_ports)
            ),
        )


def _collide(one: HostPort, other: HostPort) -> bool:
    same_address = one.ip == other.ip or not one.ip or not other.ip
    return (one.port, one.protocol) == (other.port, other.protocol) and same_address
