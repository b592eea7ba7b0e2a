"""Stored price lists: adding, refreshing and choosing them."""
