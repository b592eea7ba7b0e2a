"""Small random clusters. Many share one control plane, kept apart by a label and by namespaces."""

from datetime import timedelta

from monitoring.kube.nodes import HOSTNAME_LABEL, ZONE_LABEL
from tests import builders as b

WORLD = "example.test/world"
APPS = ("a", "b", "c")
TAINTS = ("gpu=yes", "spot:NoExecute", "slow:PreferNoSchedule", "old=1:PreferNoSchedule")
PRIORITIES = {"p-low": -5, "p-mid": 10, "p-high": 100, "p-top": 1000}


class World:
    def __init__(self, name, rng):
        self.name, self.rng = name, rng
        self.namespaces = [f"{name}-x", f"{name}-y"]
        self.zones = [f"{name}-z{number}" for number in range(rng.randint(2, 3))]
        self.rack = f"example.test/rack-{name}"
        self.nodes = [self._node(f"{name}-n{number}") for number in range(rng.randint(4, 6))]
        self.node_names = [node["metadata"]["name"] for node in self.nodes]
        self.owners = {app: self._replica_set(app) for app in APPS}
        self.claims = [f"in-{zone}" for zone in self.zones[:2]]
        self._pods = 0

    def objects(self):
        namespaces = [b.namespace(n, labels={WORLD: self.name, "side": n[-1]}) for n in self.namespaces]
        claims = [
            b.bound_claim(c, namespace=self.namespaces[0], zone=c.removeprefix("in-")) for c in self.claims
        ]
        return b.flatten(namespaces, self.nodes, self.owners.values(), claims)

    def chance(self, probability):
        return self.rng.random() < probability

    def some(self, options, most):
        return self.rng.sample(options, self.rng.randint(1, most))

    def _node(self, name):
        rng = self.rng
        labels = {WORLD: self.name, "disk": rng.choice(["ssd", "hdd"]), "generation": str(rng.randint(1, 5))}
        if self.chance(0.8):
            labels[self.rack] = rng.choice("rs")
        node = b.node(
            name,
            cpu=f"{rng.choice([1930, 3920, 7910, 15890])}m",
            memory=f"{rng.choice([3500, 7200, 15000, 31000])}Mi",
            gpu=rng.choice([0, 0, 1, 4]),
            pods=rng.choice([2, 4, 110, 110, 110]),
            zone=rng.choice(self.zones) if self.chance(0.92) else None,
            labels=labels,
            taints=[taint for taint in TAINTS if self.chance(0.1)],
            cordoned=self.chance(0.07),
        )
        for amounts in ("capacity", "allocatable"):
            node["status"][amounts]["ephemeral-storage"] = "10Gi"
        # An image counts by the share of all the worlds' nodes that hold it, so these must be huge to matter.
        sizes = {f"{self.name}/one:1": 20 * 10**9, f"{self.name}/two:latest": 70 * 10**9}
        node["status"]["images"] = [
            {"names": [n], "sizeBytes": s} for n, s in sizes.items() if self.chance(0.4)
        ]
        return node

    def _replica_set(self, app):
        labels = {"set": app}
        template = {"metadata": {"labels": labels}, "spec": b.pod_spec()}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        return b.manifest("apps/v1", "ReplicaSet", app, self.namespaces[0], spec=spec)

    def pod(self, node=None, rules=1.0, **fields):
        """`rules` scales how likely each kind of constraint is."""
        rng, app = self.rng, self.rng.choice(APPS)
        self._pods += 1
        namespace = self.namespaces[self.chance(0.2)]
        labels = {"app": app, "version": rng.choice("12")}
        if namespace == self.namespaces[0] and self.chance(0.6):
            fields["owner"], labels["set"] = self.owners[app], app
        if namespace == self.namespaces[0] and not node and self.chance(0.15 * rules):
            fields["claims"] = [rng.choice(self.claims)]
        spec = self._size(rules) | self._node_rules(rules) | fields
        spec["affinity"] |= self._pod_affinity(rules)
        if self.chance(0.3 * rules):
            spec["topologySpreadConstraints"] = [self._spread(key) for key in self.some(self._keys(), 2)]
        created = b.BORN + timedelta(minutes=self._pods)
        return b.pod(
            f"pod-{self._pods}", namespace=namespace, node=node, labels=labels, created=created, **spec
        )

    def _container(self, name, rules=0.0, **fields):
        rng = self.rng
        container = b.container(
            name,
            cpu=f"{rng.choice([0, 50, 130, 250, 500, 900, 1700])}m" if self.chance(0.85) else None,
            memory=f"{rng.choice([64, 300, 700, 1500, 3000])}Mi" if self.chance(0.85) else None,
            gpu=rng.choice([1, 2]) if self.chance(0.08 * rules) else None,
            image=f"{self.name}/{rng.choice(['one:1', 'two', 'three'])}",
            **fields,
        )
        if self.chance(0.15 * rules):
            container["resources"]["requests"]["ephemeral-storage"] = rng.choice(["4Gi", "7Gi"])
        if self.chance(0.2 * rules):
            address = rng.choice([{}, {"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.2"}, {"protocol": "UDP"}])
            container["ports"] = [{"containerPort": 80, "hostPort": 80, **address}]
        return container

    def _size(self, rules):
        spec = {"containers": [self._container("main", rules)]}
        if self.chance(0.15):
            spec["containers"].append(self._container("second"))
        if self.chance(0.2):
            starters = [self._container("init"), self._container("sidecar", restartPolicy="Always")]
            spec["initContainers"] = self.some(starters, 2)
        elif len(spec["containers"]) == 1 and self.chance(0.08):
            spec["resources"] = {"requests": {"cpu": "1800m", "memory": "3Gi"}}
        return spec

    def _node_term(self):
        rng = self.rng
        key, operator, values = rng.choice(
            [
                ("disk", rng.choice(["In", "NotIn"]), ["ssd"]),
                (ZONE_LABEL, rng.choice(["In", "NotIn"]), self.some(self.zones, 2)),
                ("generation", rng.choice(["Gt", "Lt"]), ["3"]),
                (self.rack, rng.choice(["Exists", "DoesNotExist"]), []),
            ]
        )
        term = {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}
        if self.chance(0.15):
            term["matchFields"] = [
                {"key": "metadata.name", "operator": "NotIn", "values": self.node_names[:1]}
            ]
        return term

    def _node_rules(self, rules):
        tolerable = [*TAINTS, "node.kubernetes.io/unschedulable"]
        affinity = {}
        if self.chance(0.2 * rules):
            terms = [self._node_term() for _ in range(self.rng.randint(1, 2))]
            affinity["requiredDuringSchedulingIgnoredDuringExecution"] = {"nodeSelectorTerms": terms}
        if self.chance(0.2 * rules):
            preferred = [
                {"weight": self.rng.randint(1, 100), "preference": self._node_term()} for _ in range(2)
            ]
            affinity["preferredDuringSchedulingIgnoredDuringExecution"] = preferred
        return {
            "nodeSelector": {WORLD: self.name} | ({"disk": "ssd"} if self.chance(0.08 * rules) else {}),
            "tolerations": [b.toleration(taint) for taint in tolerable if self.chance(0.35)],
            "affinity": {"nodeAffinity": affinity},
        }

    def _keys(self):
        return [HOSTNAME_LABEL, ZONE_LABEL, self.rack]

    def _selecting(self, key):
        rng = self.rng
        expression = {"key": "app", "operator": rng.choice(["In", "NotIn"]), "values": self.some(APPS, 2)}
        selectors = [{"matchLabels": {"app": rng.choice(APPS)}}, {"matchExpressions": [expression]}, {}, None]
        selector = rng.choices(selectors, [10, 6, 1, 1])[0]
        rule = {"topologyKey": key, "labelSelector": selector}
        return rule | ({"matchLabelKeys": ["version"]} if selector and self.chance(0.2) else {})

    def _pod_term(self):
        term = self._selecting(self.rng.choice(self._keys()))
        if term["labelSelector"] and "matchLabelKeys" not in term and self.chance(0.1):
            term["mismatchLabelKeys"] = ["version"]
        elsewhere = [
            {},
            {"namespaces": self.namespaces},
            {"namespaceSelector": {"matchLabels": {WORLD: self.name, "side": "y"}}},
        ]
        return term | self.rng.choices(elsewhere, [6, 2, 1])[0]

    def _pod_affinity(self, rules):
        affinity = {}
        for kind in ("podAffinity", "podAntiAffinity"):
            terms = affinity[kind] = {}
            if self.chance(0.13 * rules):
                required = [self._pod_term() for _ in range(self.rng.choice([1, 1, 2]))]
                terms["requiredDuringSchedulingIgnoredDuringExecution"] = required
            if self.chance(0.15 * rules):
                preferred = [{"weight": self.rng.randint(1, 100), "podAffinityTerm": self._pod_term()}]
                terms["preferredDuringSchedulingIgnoredDuringExecution"] = preferred
        return affinity

    def _spread(self, key):
        rng = self.rng
        spread = self._selecting(key) | {
            "maxSkew": rng.choice([1, 1, 1, 2]),
            "whenUnsatisfiable": rng.choice(["DoNotSchedule", "DoNotSchedule", "ScheduleAnyway"]),
            "nodeAffinityPolicy": rng.choice(["Honor", "Honor", "Ignore"]),
            "nodeTaintsPolicy": rng.choice(["Honor", "Ignore"]),
        }
        required = spread["whenUnsatisfiable"] == "DoNotSchedule"
        return spread | ({"minDomains": rng.randint(2, 4)} if required and self.chance(0.25) else {})
