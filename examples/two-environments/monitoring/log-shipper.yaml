apiVersion: apps/v1
kind: DaemonSet
metadata: {name: log-shipper, namespace: monitoring}
spec:
  selector:
    matchLabels: {app: log-shipper}
  template:
    metadata:
      labels: {app: log-shipper}
    spec:
      containers:
      - name: main
        image: registry.example.com/log-shipper:1
        resources:
          requests: {cpu: 100m, memory: 128Mi}
