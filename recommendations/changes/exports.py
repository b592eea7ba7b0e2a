"""Changes as text that a person commits or runs."""

import json
import shlex
from collections.abc import Iterable

import yaml

from recommendations.changes.change import Change, combine
from recommendations.changes.writes import manifest, patch

_BY_HAND = (
    "# A custom resource: copy these values into its manifest. As a patch they would replace the list.\n"
)
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def git_patch(changes: Iterable[Change]) -> str:
    """One YAML document per object: a strategic merge patch, or the whole manifest of a new one."""
    return "---\n".join(_document(change) for change in combine(changes))


def kubectl_commands(changes: Iterable[Change]) -> str:
    """One line per object, for a POSIX shell."""
    return "".join(_command(change) + "\n" for change in combine(changes))


def _document(change: Change) -> str:
    fields = manifest(change) | ({"$patch": "delete"} if change.deletes else {})
    text: str = yaml.dump(fields, Dumper=_DUMPER, sort_keys=False)
    return _BY_HAND + text if patch(change)[0] == "json" else text


def _command(change: Change) -> str:
    if change.creates:
        return f"printf %s {shlex.quote(_compact(manifest(change)))} | kubectl create --filename -"
    target = change.target
    words = ["kubectl", "delete" if change.deletes else "patch"]
    if target.namespace:
        words.append(f"--namespace={target.namespace}")
    if not change.deletes:
        kind, body = patch(change)
        words += [f"--type={kind}", "--patch", _compact(body)]
    resource = ".".join(filter(None, (target.kind.lower(), target.group)))
    # After `--`, no name from a dump can pass for an option.
    return shlex.join([*words, "--", f"{resource}/{target.name}"])


def _compact(body: object) -> str:
    return json.dumps(body, separators=(",", ":"))
