"""Tenants on the server: managing them, their costs and statements, and their quotas."""

JOB = "tenants"
QUOTA_PLANNER = "quota"
