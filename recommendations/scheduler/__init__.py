"""A model of kube-scheduler. Pure: it imports neither Django nor the Kubernetes client."""
