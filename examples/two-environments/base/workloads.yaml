# Stand-ins for three of Viya's workloads, which prefer the nodes of their class.
apiVersion: viya.sas.com/v1alpha1
kind: CASDeployment
metadata: {name: default}
spec:
  controllerTemplate:
    metadata:
      labels: {app: sas-cas-server, workload.sas.com/class: cas}
    spec:
      containers:
      - name: main
        image: registry.example.com/sas-cas-server:1
        resources:
          requests: {cpu: '6', memory: 48Gi}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.azure.com/mode
                operator: NotIn
                values: [system]
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - key: workload.sas.com/class
                operator: In
                values: [cas]
      tolerations:
      - {key: workload.sas.com/class, operator: Equal, value: cas, effect: NoSchedule}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sas-microanalytic-score}
spec:
  replicas: 2
  selector:
    matchLabels: {app: sas-microanalytic-score}
  template:
    metadata:
      labels: {app: sas-microanalytic-score, workload.sas.com/class: stateless}
    spec:
      containers:
      - name: main
        image: registry.example.com/sas-microanalytic-score:1
        resources:
          requests: {cpu: 1500m, memory: 2Gi}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.azure.com/mode
                operator: NotIn
                values: [system]
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - key: workload.sas.com/class
                operator: In
                values: [stateless]
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 50
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: sas-microanalytic-score}
      tolerations:
      - {key: workload.sas.com/class, operator: Equal, value: stateless, effect: NoSchedule}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sas-logon-app}
spec:
  replicas: 2
  selector:
    matchLabels: {app: sas-logon-app}
  template:
    metadata:
      labels: {app: sas-logon-app, workload.sas.com/class: stateless}
    spec:
      containers:
      - name: main
        image: registry.example.com/sas-logon-app:1
        resources:
          requests: {cpu: 150m, memory: 1Gi}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.azure.com/mode
                operator: NotIn
                values: [system]
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - key: workload.sas.com/class
                operator: In
                values: [stateless]
      tolerations:
      - {key: workload.sas.com/class, operator: Equal, value: stateless, effect: NoSchedule}
