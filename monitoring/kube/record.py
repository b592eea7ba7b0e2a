"""The base of every snapshot type."""

import msgspec

Labels = dict[str, str]


class Record(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """Immutable, and stored by field name so that a snapshot opens after fields are added.

    Equal parts are shared between records, so a dict inside one is never changed.
    """
