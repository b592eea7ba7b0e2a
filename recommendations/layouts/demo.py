"""The demo's placement plan and partitions."""

from monitoring.models import Cluster
from recommendations.models import Layout

PLAN = """\
# SAS Viya's pools, and a new one for real-time scoring. The other pools are left as they are.
pools:
  - name: cas
    size: 3
    labels: {workload.sas.com/class: cas}
    taints: [workload.sas.com/class=cas:NoSchedule]
  - name: compute
    size: 3
    labels: {workload.sas.com/class: compute}
    taints: [workload.sas.com/class=compute:NoSchedule]
  - name: stateless
    size: 3
    labels: {workload.sas.com/class: stateless}
    taints: [workload.sas.com/class=stateless:NoSchedule]
  - name: realtime
    instance_type: m6i.2xlarge
    size: 2
    labels: {workload/mas: realtime}
    taints: [workload/class=realtime:NoSchedule]

rules:
  - {namespaces: [sas-viya], names: [sas-microanalytic-score], pool: realtime}
  - {namespaces: [sas-viya], selector: workload.sas.com/class=cas, pool: cas}
  - {namespaces: [sas-viya], selector: workload.sas.com/class=compute, pool: compute}
  - {namespaces: [sas-viya], pool: stateless, mode: preferred}

everywhere:
  - {namespaces: [monitoring], names: [log-shipper]}
"""
PARTITIONS = """\
partitions:
  - name: training
    pools: [gpu]
    exclusive: true
    shares: {risk: 60%, research: 40%}
  - name: warehouse
    pools: [analytics]
    exclusive: true
    shares: {data-engineering: 70%, analytics: 10%, research: 20%}
  # Two of the general nodes are the nightly jobs', and are lent out by day.
  - name: nightly
    nodes: [ip-10-0-1-15.*, ip-10-0-2-16.*]
    exclusive: false
    shares: {data-engineering: 100%}
    workloads:
      - {namespaces: [etl], kinds: [CronJob]}

attributes:
  - labels: {disk: nvme}
    pools: [gpu, analytics]
"""


def add_layouts(cluster: Cluster) -> None:
    Layout.objects.create(cluster=cluster, kind=Layout.Kind.PLACEMENT, text=PLAN)
    Layout.objects.create(cluster=cluster, kind=Layout.Kind.PARTITIONS, text=PARTITIONS)
