"""The pages of actions, services and the audit log."""
