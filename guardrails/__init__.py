"""The site. Importing it chooses the settings, whichever program starts it."""

import gc
import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "guardrails.settings")
# Imports and snapshots make millions of objects and few cycles. Searching them took a seventh of the time.
gc.set_threshold(200_000)
