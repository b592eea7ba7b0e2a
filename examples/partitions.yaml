# One exclusive partition and one that lends. Every other node is in default. See docs/partitions.md.
partitions:
  - name: training
    pools: [gpu]
    exclusive: true
    shares: {research: 60%, risk: 40%}
  - name: batch
    pools: [batch]
    exclusive: false
    shares: {etl: 100%}
    workloads:
      - {namespaces: [etl]}

attributes:
  - labels: {disk: nvme}
    pools: [gpu, batch]
