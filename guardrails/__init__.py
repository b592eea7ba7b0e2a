"""The site. Importing it chooses the settings, whichever program starts it."""

import os

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "guardrails.settings")
