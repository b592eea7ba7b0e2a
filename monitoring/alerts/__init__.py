"""Alerts and digests: who gets them, what they say, and delivering them."""
