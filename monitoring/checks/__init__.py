"""Guardrails: pure functions from an observation and typed settings to findings."""
