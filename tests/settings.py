"""The product's settings, kept away from the user's own data folder."""

import atexit
import os
import shutil
import tempfile

_folder = os.environ["GUARDRAILS_DATA_DIR"] = tempfile.mkdtemp(prefix="guardrails-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
for _name in ("REDIS_URL", "EMAIL_URL", "GUARDRAILS_PUBLIC_URL"):
    os.environ.pop(_name, None)

from guardrails.settings import *  # noqa: E402, F403
from guardrails.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, as in real use: threads of an in-memory database don't wait for each other's locks.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_folder, "test.sqlite3")}
