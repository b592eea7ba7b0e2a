"""Runs `guardrails` commands under a cap on memory: `python -m tests.readers.capped MEBIBYTES < COMMANDS`.

Takes a JSON list of commands, and prints each one's exit status and error output.
"""

import io
import json
import resource
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import django
import numpy  # noqa: F401  # loaded before the cap, as it reserves memory for each core
from django.core.management import execute_from_command_line, get_commands, load_command_class


def run(command):
    status, errors = 0, io.StringIO()
    with redirect_stdout(io.StringIO()), redirect_stderr(errors):
        try:
            execute_from_command_line(["guardrails", *command])
        except SystemExit as ending:
            status = ending.code
    return status, errors.getvalue()


if __name__ == "__main__":
    import guardrails  # noqa: F401  # names the settings

    commands = json.load(sys.stdin)
    django.setup()
    for name in {command[0] for command in commands}:
        load_command_class(get_commands()[name], name)
    # Libraries reserve address space by the number of cores, so the cap is on top of what they hold.
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (held + int(sys.argv[1]) * 2**20,) * 2)
    json.dump([run(command) for command in commands], sys.stdout)
