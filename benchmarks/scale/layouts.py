"""A placement plan and partitions for any cluster."""

from collections import Counter


def plan_for(nodes, namespaces="*"):
    """Ties workloads to the largest pool."""
    [(pool, _)] = Counter(node.pool for node in nodes).most_common(1)
    return (
        f"pools: [{{name: {pool}, labels: {{tier: new}}}}]\n"
        f"rules: [{{namespaces: ['{namespaces}'], pool: {pool}}}]\n"
    )


def partitions_for(nodes):
    """A third of the nodes, which are lent out."""
    return (
        f"partitions: [{{name: third, exclusive: false, nodes: [{', '.join(n.name for n in nodes[::3])}]}}]\n"
    )
