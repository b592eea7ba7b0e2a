"""The only code that writes to a cluster. `gate` is the way in; each module in `kinds` drafts steps."""

PREVIEW_JOB, RUN_JOB, TEND_JOB, UNCORDON_JOB = "preview-action", "run-action", "tend-actions", "uncordon"
