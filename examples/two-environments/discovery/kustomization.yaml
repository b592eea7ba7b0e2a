namespace: discovery
resources: [../base]
