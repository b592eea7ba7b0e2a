apiVersion: v2
name: cluster-guardrails
description: Shows what is wrong in shared Kubernetes clusters, with the fix computed in advance
version: 0.1.0
appVersion: 0.1.0
