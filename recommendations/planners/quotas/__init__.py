"""Quotas: the checks on them, and generating them."""
