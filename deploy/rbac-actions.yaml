# What Cluster Guardrails needs to carry out actions, on top of rbac.yaml. Nothing is written until an admin
# also switches actions on for the cluster. Leave out the rules of actions that you don't want.
#
# Whoever may patch a workload can change what it runs, so guard this account's token as you would an admin's.
# To confine it, bind the role with a RoleBinding in each namespace instead; cordons then need a role of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: guardrails-actor
rules:
  # Rebalancing, cleaning up pods and stopping runtimes.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # Force deletion.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # The cordons of a rebalance by usage.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  # Right-sizing, scaling, quiescing and schedules.
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [patch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [patch]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [patch]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [patch]
  # Stopping Kubeflow notebooks.
  - apiGroups: [kubeflow.org]
    resources: [notebooks]
    verbs: [patch]
  # Generated quotas, and their undo.
  - apiGroups: [""]
    resources: [limitranges, resourcequotas]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
  # For a service that an operator owns, add its custom resource:
  # - apiGroups: [example.com]
  #   resources: [databases]
  #   verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: guardrails-actor
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: guardrails-actor
subjects:
  - kind: ServiceAccount
    name: guardrails
    namespace: cluster-guardrails
