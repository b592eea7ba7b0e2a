import json

import pytest

from monitoring.errors import InputError, SourceError
from monitoring.sources.connection import (
    Connection,
    from_kubeconfig_file,
    from_token,
    from_uploaded_kubeconfig,
)
from monitoring.sources.credentials import load_credentials

SERVER = "https://127.0.0.1:6443"


def kubeconfig(user, **cluster):
    return json.dumps(
        {
            "current-context": "prod",
            "contexts": [{"name": n, "context": {"cluster": "c", "user": n}} for n in ("prod", "other")],
            "clusters": [{"name": "c", "cluster": {"server": SERVER, **cluster}}],
            "users": [{"name": "prod", "user": user}, {"name": "other", "user": {"token": "other"}}],
        }
    ).encode()


def test_an_upload_gives_the_inline_credentials_of_one_context():
    data = kubeconfig({"token": "secret"}, **{"tls-server-name": "api"})
    assert from_uploaded_kubeconfig(data) == Connection(SERVER, tls_server_name="api", token="secret")
    assert from_uploaded_kubeconfig(data, "other").token == "other"


@pytest.mark.parametrize(
    ("user", "cluster"),
    [
        ({"exec": {"command": "true"}}, {}),
        ({"auth-provider": {"name": "gcp"}}, {}),
        ({"tokenFile": "token"}, {}),
        ({"client-key": "key.pem"}, {}),
        ({"as": "admin"}, {}),
        ({}, {"certificate-authority": "ca.pem"}),
        ({}, {"insecure-skip-tls-verify": True}),
        ({}, {"proxy-url": "http://127.0.0.1:1"}),
    ],
)
def test_an_upload_may_not_run_commands_read_files_or_skip_tls(user, cluster):
    (field,) = user | cluster
    with pytest.raises(InputError, match=f"may not use {field}"):
        from_uploaded_kubeconfig(kubeconfig({"token": "secret"} | user, **cluster))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: from_uploaded_kubeconfig(b"just text"), "not a kubeconfig"),
        (lambda: from_uploaded_kubeconfig(kubeconfig({})), "no token"),
        (lambda: from_uploaded_kubeconfig(kubeconfig({}), "test"), "it has prod, other"),
        (lambda: from_token("http://127.0.0.1", "secret"), "https address"),
        (lambda: from_token("https://me:secret@127.0.0.1", "secret"), "https address"),
        (lambda: from_token("https://127.0.0.1:port", "secret"), "https address"),
        (lambda: from_token(SERVER, "secret\r\nHost: other"), "one line"),
        (lambda: from_token(SERVER, "secret", "secret"), "neither PEM"),
        (lambda: from_token(SERVER, "secret", "-----BEGIN CERTIFICATE-----\nMIIB"), "cut short"),
        (lambda: from_token(SERVER, "secret").limited_to(["../nodes"]), "not the name of a namespace"),
        (lambda: from_kubeconfig_file("missing"), "no such kubeconfig"),
    ],
)
def test_bad_input_is_explained_without_the_secret(make, cause):
    with pytest.raises(InputError, match=cause) as raised:
        make()
    assert "secret" not in str(raised.value)


def test_pasted_values_are_tidied_and_never_shown():
    connection = from_token(" 127.0.0.1:6443/ ", "Bearer secret\r\n")
    assert (connection.server, connection.token) == (SERVER, "secret")
    assert "secret" not in f"{connection} {connection!r}"


def test_a_registered_file_keeps_its_path_and_context_but_no_secret(tmp_path, monkeypatch):
    (tmp_path / "config").write_bytes(kubeconfig({"token": "secret"}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", "missing:config")
    assert from_kubeconfig_file(None) == Connection(
        SERVER, kubeconfig=str(tmp_path / "config"), context="prod"
    )


def test_a_registered_file_may_not_send_its_token_in_the_clear(tmp_path):
    (tmp_path / "config").write_bytes(kubeconfig({"token": "secret"}, server="http://localhost.example.test"))
    with pytest.raises(SourceError, match="not an https address"):
        load_credentials(from_kubeconfig_file(tmp_path / "config"), seconds=1)
