"""Instance types and what they cost, as plain data. Imports neither Django nor the Kubernetes client."""
