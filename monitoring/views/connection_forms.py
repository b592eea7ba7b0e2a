"""The ways to give a cluster's credentials, or a dump of it."""

from typing import Any

from django import forms

from monitoring.collecting.importing import Upload, check_upload_size
from monitoring.errors import InputError
from monitoring.sources.connection import Connection, from_token, from_uploaded_kubeconfig
from monitoring.sources.kubeconfig import MAX_KUBECONFIG_BYTES


def ca_field() -> forms.CharField:
    return forms.CharField(
        label="CA certificate",
        required=False,
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
        help_text="PEM, or PEM in base64. Leave empty if a public authority signed the server's certificate.",
    )


def token_field(hint: str) -> forms.CharField:
    # With "off", browsers would still fill in the password of this site.
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(widget=widget, help_text=f"{hint} It is stored encrypted, and never shown again.")


class NameForm(forms.Form):
    name = forms.CharField(max_length=63, help_text="For links and mail, such as prod-eu.")


class ConnectionForm(forms.Form):
    """Once valid, it has a `connection`."""

    connection: Connection
    namespaces = forms.CharField(
        label="Only these namespaces",
        required=False,
        help_text="Leave empty, unless the credentials may read only some. Separate them with commas.",
    )

    def connect(self) -> Connection:
        raise NotImplementedError

    def clean(self) -> None:
        if not self.errors:
            try:
                self.connection = self.connect().limited_to(self.cleaned_data["namespaces"].split(","))
            except InputError as error:
                self.add_error(None, str(error))


class TokenForm(ConnectionForm):
    server = forms.CharField(
        label="API server URL", widget=forms.TextInput({"placeholder": "https://api.example.com:6443"})
    )
    ca = ca_field()
    token = token_field("A service account's.")
    field_order = ["server", "ca", "token"]

    def connect(self) -> Connection:
        return from_token(*(self.cleaned_data[name] for name in ("server", "token", "ca")))


class KubeconfigForm(ConnectionForm):
    kubeconfig = forms.FileField(help_text="It must hold its token, or its certificate and key, inline.")
    context = forms.CharField(required=False, help_text="Leave empty for the file's current context.")
    field_order = ["kubeconfig", "context"]

    def connect(self) -> Connection:
        content = self.cleaned_data["kubeconfig"].read(MAX_KUBECONFIG_BYTES + 1)
        return from_uploaded_kubeconfig(content, self.cleaned_data["context"])


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class DumpField(forms.Field):
    widget = FilesInput

    def to_python(self, value: Any) -> list[Upload]:
        try:
            check_upload_size(sum(file.size for file in value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        return [(file.name, file.read()) for file in value]


class DumpForm(forms.Form):
    dump = DumpField(
        label="Files",
        help_text="JSON or YAML, or a .tar.gz or .zip of a must-gather, support bundle or cluster-info dump.",
    )
