"""Changes as files to download, for pages and endpoints alike."""

from collections.abc import Sequence

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from recommendations.changes.change import Change
from recommendations.changes.exports import git_patch, kubectl_commands


def _undo_commands(changes: Sequence[Change]) -> str:
    return kubectl_commands([change.undo() for change in reversed(changes)])


FORMS = ("patch", "kubectl", "undo", "csv")
_WRITERS = {
    "patch": (git_patch, "yaml"),
    "kubectl": (kubectl_commands, "sh"),
    "undo": (_undo_commands, "undo.sh"),
}


def changes_response(changes: Sequence[Change], filename: str, form: str, note: str = "") -> HttpResponse:
    if form not in _WRITERS:
        raise Http404(f"Choose from {', '.join(FORMS)}.")
    write, extension = _WRITERS[form]
    text = (f"# {note}\n" if note else "") + (write(changes) or "# There is nothing to change.\n")
    return text_response(text, f"{filename}.{extension}")


def text_response(text: str, filename: str) -> HttpResponse:
    disposition = content_disposition_header(True, filename) or ""
    return HttpResponse(text, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition})
