"""Encryption at rest, for credentials and uploads."""

import base64
import hashlib

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models

from monitoring.errors import ExplainedError


class SealedField(models.BinaryField):  # type: ignore[type-arg]
    """Holds what `encrypt` returns, or nothing. Rotating the key finds its work by this type."""


def _cipher() -> MultiFernet:
    """Of several keys separated by commas, the first encrypts and any decrypts."""
    digests = (
        hashlib.sha256(key.strip().encode()).digest()
        for key in str(settings.ENCRYPTION_KEY).strip(", ").split(",")
    )
    return MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])


def encrypt(plain: bytes) -> bytes:
    return _cipher().encrypt(plain)


def decrypt(sealed: bytes | memoryview) -> bytes:
    try:
        return _cipher().decrypt(bytes(sealed))
    except InvalidToken:
        raise ExplainedError(
            "The stored credentials were encrypted with another key. Restore that key, or enter them again."
        ) from None
