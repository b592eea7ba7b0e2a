"""docker-compose.yml as Compose itself reads it, with the keys that `make env` writes."""

import json
import os
import subprocess
import sys

from tests.services.processes import find_program
from tests.services.product import CHECKOUT


def make_env(folder):
    make = [find_program("make", "apt-get install make"), "--file", CHECKOUT / "Makefile"]
    subprocess.run([*make, "env", f"PYTHON={sys.executable}"], cwd=folder, check=True, capture_output=True)
    return folder / ".env"


def compose_config(env_file):
    program = find_program("docker-compose", "put conda-forge's docker-compose on PATH")
    files = ["--file", CHECKOUT / "docker-compose.yml", "--project-directory", env_file.parent]
    command = [program, *files, "config", "--format=json"]
    return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


def compose_services(env_file):
    done = compose_config(env_file)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]
