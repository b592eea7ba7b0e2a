# The cluster before the plan: the CAS pools look alike, and realtime has no label or taint.
apiVersion: v1
kind: Node
metadata:
  name: aks-general-0
  labels: {kubernetes.io/hostname: aks-general-0, kubernetes.azure.com/agentpool: general, node.kubernetes.io/instance-type: Standard_D4s_v5}
status:
  allocatable: {cpu: 3860m, memory: 13Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-stateless-0
  labels: {kubernetes.io/hostname: aks-stateless-0, kubernetes.azure.com/agentpool: stateless, node.kubernetes.io/instance-type: Standard_D4s_v5,
    workload.sas.com/class: stateless}
spec:
  taints:
  - {key: workload.sas.com/class, value: stateless, effect: NoSchedule}
status:
  allocatable: {cpu: 3860m, memory: 13Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-stateless-1
  labels: {kubernetes.io/hostname: aks-stateless-1, kubernetes.azure.com/agentpool: stateless, node.kubernetes.io/instance-type: Standard_D4s_v5,
    workload.sas.com/class: stateless}
spec:
  taints:
  - {key: workload.sas.com/class, value: stateless, effect: NoSchedule}
status:
  allocatable: {cpu: 3860m, memory: 13Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-casprod-0
  labels: {kubernetes.io/hostname: aks-casprod-0, kubernetes.azure.com/agentpool: casprod, node.kubernetes.io/instance-type: Standard_E8s_v5,
    workload.sas.com/class: cas}
spec:
  taints:
  - {key: workload.sas.com/class, value: cas, effect: NoSchedule}
status:
  allocatable: {cpu: 7820m, memory: 61Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-casprod-1
  labels: {kubernetes.io/hostname: aks-casprod-1, kubernetes.azure.com/agentpool: casprod, node.kubernetes.io/instance-type: Standard_E8s_v5,
    workload.sas.com/class: cas}
spec:
  taints:
  - {key: workload.sas.com/class, value: cas, effect: NoSchedule}
status:
  allocatable: {cpu: 7820m, memory: 61Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-casdiscovery-0
  labels: {kubernetes.io/hostname: aks-casdiscovery-0, kubernetes.azure.com/agentpool: casdiscovery, node.kubernetes.io/instance-type: Standard_E8s_v5,
    workload.sas.com/class: cas}
spec:
  taints:
  - {key: workload.sas.com/class, value: cas, effect: NoSchedule}
status:
  allocatable: {cpu: 7820m, memory: 61Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-realtime-0
  labels: {kubernetes.io/hostname: aks-realtime-0, kubernetes.azure.com/agentpool: realtime, node.kubernetes.io/instance-type: Standard_D4s_v5}
status:
  allocatable: {cpu: 3860m, memory: 13Gi, pods: '110'}
---
apiVersion: v1
kind: Node
metadata:
  name: aks-realtime-1
  labels: {kubernetes.io/hostname: aks-realtime-1, kubernetes.azure.com/agentpool: realtime, node.kubernetes.io/instance-type: Standard_D4s_v5}
status:
  allocatable: {cpu: 3860m, memory: 13Gi, pods: '110'}
