"""What a cluster holds, as plain immutable data. Imports neither Django nor the Kubernetes client."""
