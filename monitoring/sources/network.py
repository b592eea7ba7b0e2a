"""How a server is reached, directly or through a proxy, and why it could not be."""

import ssl
import urllib.request
import zlib
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3 import exceptions

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class SharedContext(ssl.SSLContext):
    """TLS settings that several threads may connect with at once."""

    def set_alpn_protocols(self, alpn_protocols: Iterable[str]) -> None:
        """Ignored: `trusting` has set the list.

        urllib3 sets the list anew for each connection, freeing the one that another thread's handshake may
        be copying (CPython issue 141012).
        """


def trusting(ca: str) -> SharedContext:
    """Verifies servers against this PEM text, or without one against the system's authorities."""
    tls = SharedContext(ssl.PROTOCOL_TLS_CLIENT)
    ssl.SSLContext.set_alpn_protocols(tls, ["http/1.1"])
    tls.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # a cluster's CA may be an intermediate
    if ca:
        tls.load_verify_locations(cadata=ca)
    else:
        tls.load_default_certs()
    return tls


def broke_off(error: Exception) -> bool:
    """Whether the connection failed in a way that a new one may not."""
    if isinstance(error, exceptions.SSLError):
        return not isinstance(error.args[0], ssl.SSLCertVerificationError)
    return isinstance(error, exceptions.ProtocolError)


def pool_for(url: str, options: dict[str, Any], proxy: str = "") -> urllib3.PoolManager:
    """`options` are urllib3's. Unless `proxy` names one, the environment chooses it."""
    proxy = proxy or _proxy_from_environment(url)
    if not proxy:
        return urllib3.PoolManager(**options)
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login)) if login else None
    return urllib3.ProxyManager(proxy, proxy_headers=headers, **options)


def _proxy_from_environment(url: str) -> str:
    """As in kubectl, NO_PROXY may hold address ranges, and loopback is never proxied."""
    parts, proxies = urlsplit(url), urllib.request.getproxies_environment()
    if parts.hostname in _LOOPBACK or urllib.request.proxy_bypass(parts.netloc):
        return ""
    for entry in proxies.get("no", "").split(","):
        with suppress(ValueError):
            if ip_address(parts.hostname or "") in ip_network(entry.strip(), strict=False):
                return ""
    return proxies.get(parts.scheme, "")


def cause_of(error: Exception) -> str:
    """In our own words: the library's may quote a header or a proxy's password."""
    if isinstance(error, exceptions.ProxyError):
        return "the proxy did not connect to it; check HTTPS_PROXY and NO_PROXY"
    if isinstance(error, exceptions.NameResolutionError):
        return "the name is unknown to DNS"
    if isinstance(error, exceptions.NewConnectionError):
        return str(getattr(error.__cause__, "strerror", None) or "no connection").lower()
    if isinstance(error, exceptions.TimeoutError):
        return "it did not answer in time"
    if isinstance(error, exceptions.SSLError):
        if reason := getattr(error.args[0], "verify_message", ""):
            return f"its certificate is not trusted ({reason.rstrip('.')}); check the CA and the server name"
        code = getattr(error.args[0], "reason", None) or "no reason given"
        return f"the TLS connection failed ({code.lower().replace('_', ' ')})"
    if isinstance(error, exceptions.ProtocolError):
        return "the connection broke off"
    return "its reply is damaged" if isinstance(error, zlib.error) else "the address or token is malformed"
