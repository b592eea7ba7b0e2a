# Two SAS Viya environments, prod and discovery, in one AKS cluster. docs/placement.md walks through it.
provider: aks

pools:
  - name: stateless
    instance_type: Standard_D4s_v5
    size: 2
    labels: {workload.sas.com/class: stateless}
    taints: [workload.sas.com/class=stateless:NoSchedule]

  # The CAS pools keep SAS's one taint. Only their labels tell them apart.
  - name: casprod
    instance_type: Standard_E8s_v5
    size: 2
    labels: {workload.sas.com/class: cas, environment/prod: enabled}
    taints: [workload.sas.com/class=cas:NoSchedule]
  - name: casdiscovery
    instance_type: Standard_E8s_v5
    size: 1
    labels: {workload.sas.com/class: cas, environment/discovery: enabled}
    taints: [workload.sas.com/class=cas:NoSchedule]

  # Both environments score here. The class is our own, so it is not under SAS's prefix.
  - name: realtime
    instance_type: Standard_D4s_v5
    size: 2
    labels: {workload/mas: realtime}
    taints: [workload/class=realtime:NoSchedule]

rules:
  - {namespaces: [prod], kinds: [CASDeployment], pool: casprod}
  - {namespaces: [discovery], kinds: [CASDeployment], pool: casdiscovery}
  - {namespaces: [prod, discovery], names: [sas-microanalytic-score], pool: realtime}
  - {namespaces: [prod, discovery], selector: workload.sas.com/class=stateless, pool: stateless}

everywhere:
  - {namespaces: [monitoring], kinds: [DaemonSet]}
