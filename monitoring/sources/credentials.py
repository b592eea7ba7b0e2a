"""Turns a connection into the address, TLS settings and token of its requests."""

import os
import re
import ssl
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

from monitoring.errors import InputError, SourceError
from monitoring.sources.connection import Connection
from monitoring.sources.kubeconfig import Kubeconfig, pem_of
from monitoring.sources.network import trusting

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")

_ON_LOOPBACK = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/.*)?")  # as `kubectl proxy` is


class Credentials(NamedTuple):
    server: str
    tls: ssl.SSLContext
    tls_server_name: str
    token: str
    proxy: str = ""

    def __repr__(self) -> str:
        return f"<Credentials for {self.server}>"


def load_credentials(connection: Connection, seconds: float) -> Credentials:
    """Files are read and plugins run afresh each time, which is how an expired token is renewed."""
    try:
        if connection.kubeconfig:
            return _from_kubeconfig(connection, seconds)
        return _inline(_own_pod() if connection.in_cluster else connection)
    except ssl.SSLError:
        raise SourceError(
            f"A certificate or key for {connection.describe()} is damaged or mismatched."
        ) from None
    except OSError as error:
        raise SourceError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except InputError as error:
        raise SourceError(str(error)) from None


def _inline(connection: Connection) -> Credentials:
    tls = trusting(connection.ca)
    if connection.certificate:
        # The ssl module loads a key only from a file. This one is private, and gone at once.
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "client.pem")
            file.write_text(f"{connection.certificate}\n{connection.key}")
            tls.load_cert_chain(file, password="")
    return Credentials(connection.server, tls, connection.tls_server_name, connection.token)


def _own_pod() -> Connection:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if not host:
        raise SourceError("This is not running in a cluster: KUBERNETES_SERVICE_HOST is not set.")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    ca, token = ((SERVICE_ACCOUNT_FOLDER / name).read_text().strip() for name in ("ca.crt", "token"))
    return Connection(server, ca, token=token)


def _from_kubeconfig(connection: Connection, seconds: float) -> Credentials:
    settings = Kubeconfig.from_files(connection.kubeconfig).settings(connection.context)
    server = str(settings.get("server", "")).rstrip("/")
    if not (server.startswith("https://") or _ON_LOOPBACK.fullmatch(server)):
        raise SourceError(f"The server of {connection.describe()} is not an https address.")
    if settings.get("as"):
        raise SourceError(f"The {connection.describe()} impersonates a user, which is not supported.")
    if settings.get("exec") or settings.get("auth-provider"):
        settings |= _plugin_settings(connection, seconds)

    def pem(field: str) -> str:
        inline, file = settings.get(f"{field}-data"), settings.get(field)
        return pem_of(
            str(inline) if inline else Path(file).read_text(errors="replace") if file else "", field
        )

    token = settings["tokenFile"].read_text() if settings.get("tokenFile") else settings.get("token")
    credentials = _inline(
        Connection(
            server,
            pem("certificate-authority"),
            str(settings.get("tls-server-name") or ""),
            str(token or "").strip(),
            pem("client-certificate"),
            pem("client-key"),
        )
    )
    if settings.get("insecure-skip-tls-verify") is True:
        credentials.tls.check_hostname = False
        credentials.tls.verify_mode = ssl.CERT_NONE
    return credentials._replace(proxy=str(settings.get("proxy-url") or ""))


def _plugin_settings(connection: Connection, seconds: float) -> dict[str, Any]:
    """What the plugin hands out. Only this needs the kubernetes package, which is slow to import."""
    from kubernetes import client, config

    # Its own configuration, never the process-wide one, so that clusters can't be mixed up.
    loaded = client.Configuration()
    finished: Future[None] = Future()

    def load() -> None:
        try:
            load_kube_config: Any = config.load_kube_config
            load_kube_config(connection.kubeconfig, connection.context, loaded, persist_config=False)
            finished.set_result(None)
        except Exception as error:
            finished.set_exception(error)

    # The package gives plugins no time limit, and only logs their failures.
    threading.Thread(target=load, daemon=True).start()
    plugin = f"The sign-in plugin of {connection.describe()}"
    try:
        failure = finished.exception(seconds)
    except TimeoutError:
        raise SourceError(f"{plugin} did not finish in time.") from None
    token = next(iter(loaded.api_key.values()), "").removeprefix("Bearer ")
    if failure or not (token or loaded.cert_file):
        raise SourceError(f"{plugin} gave no credentials. Check that kubectl works with it, as this user.")
    return {"token": token, "client-certificate": loaded.cert_file, "client-key": loaded.key_file}
