"""One series' day: hourly figures and a histogram of CPU use, packed into one stored value."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from monitoring.errors import InputError
from monitoring.usage.histogram import BUCKETS, Floats, Integers
from monitoring.usage.series import Field

FIELDS = len(Field)

# A histogram entry's key is its bucket, plus this flag in the newest hour. That hour's entries are kept
# apart, because it is the one that gets replaced: as it fills up, and then by Prometheus.
NEWEST_FLAG = BUCKETS

_USAGE_PEAKS = [Field.CPU_PEAK, Field.MEMORY_PEAK]
_DECLARED = slice(Field.CPU_REQUEST, Field.NODES + 1)  # the API knows these better than any exporter
_MISSED_SHARE = 0.1  # of an hour: a source that missed more than this may have missed the peak
# How many fields and histogram entries follow, the seconds that one count stands for, and a count's bytes.
_HEADER = struct.Struct("<HHIB3x")
_COUNT_TYPES = {size: np.dtype(f"<u{size}") for size in (1, 2, 4, 8)}
_FIGURE_TYPE, _KEY_TYPE = np.dtype("<f4"), np.dtype("<u2")


class Rollup(NamedTuple):
    hourly: Floats  # float32 by field and UTC hour; NaN is unknown; peaks are rounded up, never down
    keys: Integers
    seconds: Integers

    def pack(self) -> bytes:
        # Counts of readings and gaps between keys are small numbers, which halves what is stored.
        unit = int(np.gcd.reduce(self.seconds)) or 1
        counts = self.seconds // unit
        size = np.min_scalar_type(counts.max(initial=0)).itemsize
        gaps = self.keys.astype(_KEY_TYPE)
        gaps[1:] -= gaps[:-1].copy()
        parts = (
            _HEADER.pack(FIELDS, len(gaps), unit, size),
            self.hourly.astype(_FIGURE_TYPE, copy=False).tobytes(),
            gaps.tobytes(),
            counts.astype(_COUNT_TYPES[size]).tobytes(),
        )
        # A small window and state take half the time to set up, and the value is only a few kilobytes.
        # Fixed codes take a little more room, and unpack faster.
        packer = zlib.compressobj(level=1, wbits=12, memLevel=5, strategy=zlib.Z_FIXED)
        return packer.compress(b"".join(parts)) + packer.flush()

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> "Rollup":
        try:
            return cls._from_bytes(zlib.decompress(packed, bufsize=4096))
        except (zlib.error, struct.error, KeyError, TypeError) as error:
            raise InputError(f"a stored day of usage is damaged: {error}") from None

    @classmethod
    def _from_bytes(cls, raw: bytes) -> "Rollup":
        fields, entries, unit, size = _HEADER.unpack_from(raw)
        hourly = np.ndarray((fields, 24), _FIGURE_TYPE, raw, _HEADER.size)
        keys = np.add.accumulate(
            np.ndarray(entries, _KEY_TYPE, raw, _HEADER.size + hourly.nbytes), 0, _KEY_TYPE
        )
        seconds = np.ndarray(entries, _COUNT_TYPES[size], raw, len(raw) - size * entries) * np.int64(unit)
        if fields < FIELDS:
            return cls(np.pad(hourly, ((0, FIELDS - fields), (0, 0)), constant_values=np.nan), keys, seconds)
        return cls(hourly, keys, seconds)

    def replaced_by(self, newer: "Rollup") -> "Rollup":
        """This day with every figure that `newer` knows put in its place. Nothing is counted twice."""
        hourly = np.where(np.isnan(newer.hourly), self.hourly, newer.hourly)
        if not len(self.keys):
            return Rollup(hourly, newer.keys, newer.seconds)
        mine, theirs = self._weights(), newer._weights()
        if not theirs:
            return Rollup(hourly, self.keys, self.seconds)
        my_last, my_keys, my_seconds = max(mine), self.keys, self.seconds
        if not mine.keys().isdisjoint(theirs):
            # Earlier hours are merged already, so replacing only some of them thins them all in proportion.
            del mine[my_last]
            share = sum(mine[hour] for hour in mine if hour not in theirs) / (sum(mine.values()) or 1)
            shares = np.where(my_keys >= NEWEST_FLAG, my_last not in theirs, share)
            my_keys, my_seconds = (
                my_keys[shares > 0],
                (my_seconds * shares)[shares > 0].round().clip(min=1).astype(np.int64),
            )
        if max(theirs) >= my_last:
            keys = np.concatenate((my_keys & (NEWEST_FLAG - 1), newer.keys))
        else:
            keys = np.concatenate((my_keys, newer.keys & (NEWEST_FLAG - 1)))
        return Rollup(hourly, keys, np.concatenate((my_seconds, newer.seconds)))

    def compacted(self) -> "Rollup":
        """With one entry for each key, which is worth its time only before storing."""
        totals = np.bincount(self.keys, self.seconds)
        used = (totals > 0).nonzero()[0]
        return Rollup(self.hourly, used, totals[used].astype(np.int64))

    def refined_by(self, measured: "Rollup") -> "Rollup":
        """Like `replaced_by`, for a second source of the same hours, which must not lose us what we saw."""
        if not measured._weights():  # totals: the minute samples are the finer source
            return measured.replaced_by(self)
        hourly = measured.hourly.copy()
        hourly[_USAGE_PEAKS] = np.fmax(hourly[_USAGE_PEAKS], self.hourly[_USAGE_PEAKS])
        hourly[_DECLARED] = np.where(np.isnan(self.hourly[_DECLARED]), hourly[_DECLARED], np.nan)
        hourly[Field.TRUE_PEAKS, hourly[Field.COVERAGE] < self.hourly[Field.COVERAGE] - _MISSED_SHARE] = 0
        return self.replaced_by(measured._replace(hourly=hourly))

    def _weights(self) -> dict[int, float]:
        """How much each hour put into the histogram. Totals have none."""
        weights = self.hourly[Field.COVERAGE] * self.hourly[Field.REPLICAS]
        return {hour: weight for hour, weight in enumerate(weights.tolist()) if weight > 0}
