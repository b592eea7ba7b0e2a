"""Encryption at rest, for credentials and uploads."""

import base64
import hashlib

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings

from monitoring.errors import ExplainedError


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(str(settings.ENCRYPTION_KEY).encode()).digest()))


def encrypt(plain: bytes) -> bytes:
    return _cipher().encrypt(plain)


def decrypt(sealed: bytes | memoryview) -> bytes:
    try:
        return _cipher().decrypt(bytes(sealed))
    except InvalidToken:
        raise ExplainedError(
            "The stored credentials were encrypted with another key. Restore that key, or enter them again."
        ) from None
