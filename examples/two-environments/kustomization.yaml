resources: [prod, discovery, monitoring]
