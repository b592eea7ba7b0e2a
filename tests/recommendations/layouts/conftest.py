import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from django.core.management import call_command

from tests.services.control_plane import INSTALL_HINT
from tests.services.processes import find_program

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def examples(tmp_path):
    return shutil.copytree(EXAMPLES, tmp_path / "examples")


@pytest.fixture
def guardrails(capsys):
    """Runs a command, and returns its exit status and its JSON."""

    def run(*arguments):
        status = 0
        try:
            call_command(*map(str, arguments), "--format", "json")
        except SystemExit as ended:
            status = ended.code
        return status, json.loads(capsys.readouterr().out or "null")

    return run


@pytest.fixture
def run_script(control_plane):
    def run(script):
        path = f"{Path(find_program('kubectl', INSTALL_HINT)).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {"PATH": path, "KUBECONFIG": str(control_plane.kubeconfig), "HOME": str(script.parent)}
        subprocess.run(["sh", script], env=environment, check=True, capture_output=True)

    return run
