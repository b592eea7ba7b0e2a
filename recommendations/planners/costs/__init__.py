"""What namespaces cost, hour by hour."""
