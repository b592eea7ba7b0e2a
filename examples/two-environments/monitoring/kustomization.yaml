resources: [log-shipper.yaml]
