"""Readings from the metrics API."""

from datetime import datetime

from monitoring.kube.metrics import Reading
from monitoring.kube.quantities import Quantity, divide_up, parse_nanos
from monitoring.kube.resources import MOST_PER_POD
from monitoring.kube.wire.meta import Object, Time, Wire


class Usage(Wire, frozen=True):
    cpu: Quantity | None = None
    memory: Quantity | None = None

    def reading(self) -> Reading | None:
        cpu, memory = self.cpu, self.memory
        if cpu is None or memory is None:
            return None
        # Nearly every reading is spelled in n and Ki, and no two are alike, so a cache would not help.
        if isinstance(cpu, str) and isinstance(memory, str) and cpu[-1:] == "n" and memory[-2:] == "Ki":
            nanocores, kibibytes = cpu[:-1], memory[:-2]
            if nanocores.isdecimal() and kibibytes.isdecimal() and len(cpu) < 16 and len(memory) < 14:
                return Reading(int(nanocores), int(kibibytes) * 1024)
        amounts = parse_nanos(cpu), divide_up(parse_nanos(memory), 10**9)
        return Reading(*(min(amount, MOST_PER_POD) for amount in amounts))


class ContainerUsage(Wire, frozen=True):
    name: str
    usage: Usage = Usage()


class MetricsObject(Object, frozen=True):
    timestamp: Time = None
    usage: Usage = Usage()
    containers: tuple[ContainerUsage, ...] = ()

    def times(self) -> list[datetime | None]:
        return [self.metadata.creation_timestamp, self.timestamp]

    def container_readings(self) -> dict[str, Reading]:
        """Empty when all are zero: a running process holds some memory, so nothing was measured."""
        readings = {
            c.name: reading for c in self.containers if c.name != "POD" and (reading := c.usage.reading())
        }
        return readings if any(r.memory_bytes or r.cpu_n for r in readings.values()) else {}
