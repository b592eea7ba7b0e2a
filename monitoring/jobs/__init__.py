"""Background work: rows in one table, run by Celery workers or by the embedded runner."""
