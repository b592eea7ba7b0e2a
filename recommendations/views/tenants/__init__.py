"""The pages on tenants, statements and quotas."""
