"""Run a command with DATABASE_URL set to a throw-away PostgreSQL server.

python -m tests.services.with_postgres pytest -m database
"""

import os
import subprocess
import sys

from tests.services.stores import run_postgres

if __name__ == "__main__":
    with run_postgres() as server:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": server.create_database()})
    sys.exit(status)
