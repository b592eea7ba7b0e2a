"""Stored price lists: adding, refreshing and choosing them."""

DEMO_LIST = "demo-made-up"
