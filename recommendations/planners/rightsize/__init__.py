"""Requests and limits for each container, from its history."""
