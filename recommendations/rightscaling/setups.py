"""What an experiment or a scenario asks: options, prices, and workloads to add."""

from typing import Annotated

import msgspec
from msgspec import Meta

from monitoring.errors import InputError
from monitoring.kube.codec import pack
from monitoring.kube.wording import count
from monitoring.models import User
from monitoring.sources.dumps import read_manifests
from monitoring.web.cells import label_of
from recommendations.planners.manifest_pods import pods_of
from recommendations.planners.rightscale.options import DEFAULT_OPTIONS, Commitment, Options
from recommendations.pricing.lists import checked_name, named_list
from recommendations.rightscaling.presets import Replicas, SizeName, visible_presets

MAX_ADDED = 100


class Additions(msgspec.Struct, frozen=True, kw_only=True):
    """Sizes are copied from their presets, so that editing a preset changes no earlier answer."""

    sized: dict[str, Replicas] = {}
    # A packed snapshot, which keeps only what the scheduler reads: no Secret, command or environment.
    manifests: bytes = b""
    manifest_pods: int = 0

    def __bool__(self) -> bool:
        return bool(self.sized or self.manifests)

    def described(self) -> list[str]:
        listed = [f"{count(self.manifest_pods, 'pod')} from manifests"] if self.manifests else []
        return [f"{name}: {size}" for name, size in self.sized.items()] + listed


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    options: Options = DEFAULT_OPTIONS
    price_list: str = ""  # instead of the cluster's own
    additions: Additions = Additions()
    window_days: int = 7  # for a scenario

    def described(self) -> list[str]:
        """How it differs from the defaults."""
        changed = [
            _setting(name, value)
            for name, value in msgspec.structs.asdict(self.options).items()
            if value != getattr(DEFAULT_OPTIONS, name)
        ]
        prices = [f"Prices: {self.price_list}"] if self.price_list else []
        return changed + prices + self.additions.described()


def _setting(name: str, value: object) -> str:
    label = {"arm": "ARM", "any_gpu": "Any GPU"}.get(name) or label_of(name)
    return label if value is True else f"{label}: {_in_words(value)}"


def _in_words(value: object) -> str:
    match value:
        case tuple():
            return ", ".join(map(_in_words, value))
        case Commitment():
            return f"{value.count:,} {value.instance_type} at ${value.usd_per_hour:g} an hour"
        case float():
            return f"{value * 100:g}%"
    return str(value)


class Question(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An experiment. With services, runtimes or manifests, it is the sizing calculator's."""

    name: Annotated[str, Meta(max_length=80)] = ""
    options: Options = DEFAULT_OPTIONS
    price_list: Annotated[str, Meta(description="By default, the cluster's own.")] = ""
    services: Annotated[dict[str, SizeName], Meta(description="Size presets, by service.")] = {}
    runtimes: Annotated[dict[str, Replicas], Meta(description="Concurrent runtimes, by any name.")] = {}
    manifests: Annotated[str, Meta(description="YAML or JSON.")] = ""

    def setup(self, user: User) -> Setup:
        if self.price_list:
            named_list(self.price_list)
        if len(self.services) + len(self.runtimes) > MAX_ADDED:
            raise InputError(f"Give at most {MAX_ADDED} services and kinds of runtime.")
        sized = self._services(user) | {checked_name(name): size for name, size in self.runtimes.items()}
        additions = Additions(sized=sized)
        if self.manifests.strip():
            manifests = read_manifests(self.manifests)
            additions = Additions(
                sized=sized, manifests=pack(manifests), manifest_pods=len(pods_of(manifests))
            )
        return Setup(options=self.options, price_list=self.price_list, additions=additions)

    def _services(self, user: User) -> dict[str, Replicas]:
        presets = {preset.service: preset.sizes for preset in visible_presets(user)}
        for service, size in self.services.items():
            if size not in presets.get(service, {}):
                raise InputError(f"There is no {size} preset of {service[:63]}.")
            if service in self.runtimes:
                raise InputError(f"{service} names both a service and a runtime.")
        return {service: presets[service][size] for service, size in self.services.items()}
