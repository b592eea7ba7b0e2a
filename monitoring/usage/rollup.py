"""One series' day: hourly figures and histograms, packed into one stored value."""

import struct
import zlib
from typing import NamedTuple

import numpy as np

from monitoring.kube.resources import CPU, MEMORY
from monitoring.usage.histogram import BUCKETS, Floats, Integers
from monitoring.usage.series import Field

FIELDS = len(Field)

# A histogram entry's key is its bucket plus these flags. The newest hour's entries are kept apart,
# because that is the hour that gets replaced: as it fills up, and then by Prometheus.
RESOURCE_FLAG = {CPU: 0, MEMORY: BUCKETS}
NEWEST_FLAG = 2 * BUCKETS

_USAGE_PEAKS = [Field.CPU_PEAK, Field.MEMORY_PEAK]
_DECLARED = slice(Field.CPU_REQUEST, Field.NODES + 1)  # the API knows these better than any exporter
_MISSED_SHARE = 0.1  # of an hour: a source that missed more than this may have missed the peak
# How many fields and histogram entries follow, the seconds that one count stands for, and a count's bytes.
_HEADER = struct.Struct("<HHIB3x")
_COUNT_TYPES = {size: np.dtype(f"<u{size}") for size in (1, 2, 4, 8)}


class Rollup(NamedTuple):
    hourly: Floats  # float32 by field and UTC hour; NaN is unknown; peaks are rounded up, never down
    keys: Integers
    seconds: Integers

    def pack(self) -> bytes:
        # Counts of readings and gaps between keys are small numbers, which halves what is stored.
        unit = int(np.gcd.reduce(self.seconds)) or 1
        counts = self.seconds // unit
        size = np.min_scalar_type(counts.max(initial=0)).itemsize
        gaps = self.keys.astype("<u2")
        gaps[1:] -= gaps[:-1].copy()
        parts = (
            _HEADER.pack(FIELDS, len(gaps), unit, size),
            self.hourly.astype("<f4", copy=False).tobytes(),
            gaps.tobytes(),
            counts.astype(_COUNT_TYPES[size]).tobytes(),
        )
        # A small window and state take half the time to set up, and the value is only a few kilobytes.
        # Fixed codes take a little more room, and unpack faster.
        packer = zlib.compressobj(level=1, wbits=12, memLevel=5, strategy=zlib.Z_FIXED)
        return packer.compress(b"".join(parts)) + packer.flush()

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> "Rollup":
        raw = zlib.decompress(packed, bufsize=4096)
        fields, entries, unit, size = _HEADER.unpack_from(raw)
        hourly = np.ndarray((fields, 24), "<f4", raw, _HEADER.size)
        keys = np.add.accumulate(
            np.ndarray(entries, "<u2", raw, _HEADER.size + hourly.nbytes), dtype=np.uint16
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
        if not len(newer.keys):
            return Rollup(hourly, self.keys, self.seconds)
        mine, theirs = self._weights(), newer._weights()
        my_last, their_last = mine.nonzero()[0][-1], theirs.nonzero()[0][-1]
        kept = mine * (theirs == 0)
        # Earlier hours are merged already, so replacing only some of them thins them all in proportion.
        earlier_share = kept[:my_last].sum() / (mine[:my_last].sum() or 1)
        my_seconds = self.seconds * np.where(self.keys >= NEWEST_FLAG, kept[my_last] > 0, earlier_share)
        if their_last >= my_last:
            keys = np.concatenate((self.keys % NEWEST_FLAG, newer.keys))
        else:
            keys = np.concatenate((self.keys, newer.keys % NEWEST_FLAG))
        totals = np.bincount(keys, np.concatenate((my_seconds, newer.seconds)))
        used = (totals > 0).nonzero()[0]
        return Rollup(hourly, used, totals[used].round().clip(min=1).astype(np.int64))

    def refined_by(self, measured: "Rollup") -> "Rollup":
        """Like `replaced_by`, for a second source of the same hours, which must not lose us what we saw."""
        if not len(measured.keys):  # totals: the minute samples are the finer source
            return measured.replaced_by(self)
        hourly = measured.hourly.copy()
        hourly[_USAGE_PEAKS] = np.fmax(hourly[_USAGE_PEAKS], self.hourly[_USAGE_PEAKS])
        hourly[_DECLARED] = np.where(np.isnan(self.hourly[_DECLARED]), hourly[_DECLARED], np.nan)
        hourly[Field.TRUE_PEAKS, hourly[Field.COVERAGE] < self.hourly[Field.COVERAGE] - _MISSED_SHARE] = 0
        return self.replaced_by(measured._replace(hourly=hourly))

    def _weights(self) -> Floats:
        """How much each hour put into the histograms."""
        weights: Floats = np.fmax(self.hourly[Field.COVERAGE] * self.hourly[Field.REPLICAS], 0)
        return weights
