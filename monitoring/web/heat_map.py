"""Nodes as tiles, by pool. Plain links, so that a thousand of them draw at once and need no script."""

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import quote

from django.db.models import Case, QuerySet, When
from django.db.models.functions import Coalesce
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from monitoring.kube import wording
from monitoring.models import Node
from monitoring.web.cells import share_tone, short_name

MEASURES = {
    "cpu_used": "CPU used",
    "memory_used": "Memory used",
    "cpu_requested": "CPU requested",
    "memory_requested": "Memory requested",
}
NAMED_UP_TO = 60  # with more nodes, a tile shows only its figure
GLANCE = 100
MOST_TILES = 1000
Row = tuple[str, str, bool | None, float | None]  # pool, name, ready, share


@dataclass(frozen=True)
class HeatMap:
    measure: str
    dense: bool
    pools: list[tuple[str, int, SafeString]]  # name, number of nodes, tiles
    caption: str = ""


def _shade(share: float | None, ready: bool | None) -> str:
    if ready is False:
        return "down"
    return "unknown" if share is None else share_tone(share) or str(int(share * 5))


def _worst_first(nodes: QuerySet[Node], measure: str, most: int) -> list[Row]:
    """One more than `most`, if there are more."""
    share = f"{measure}_share"
    rows = nodes.filter(virtual=False).values_list("pool", "name", "ready", share)
    down_first = Case(When(ready=False, then=0), default=1)
    return list(rows.order_by(down_first, Coalesce(share, 0.0).desc(), "name")[: most + 1])


def _pools(rows: list[Row], nodes_url: str, *, dense: bool) -> list[tuple[str, int, SafeString]]:
    tiles = defaultdict(list)
    for pool, name, ready, share in rows:
        text = "not ready" if ready is False else wording.percent(share)
        figure = "!" if ready is False else "?" if share is None else text.removesuffix("%")
        url = f"{nodes_url}{quote(name)}/"
        tiles[pool].append((_shade(share, ready), url, name, text, figure if dense else short_name(name)))
    # The table of nodes has the same links, so the keyboard can skip a thousand tiles.
    tile = '<a class="tile heat-{0}" href="{1}" title="{2}: {3}"' + (
        ' aria-label="{2}: {3}" tabindex="-1">{4}</a>' if dense else "><b>{3}</b><span>{4}</span></a>"
    )
    by_size = sorted(tiles.items(), key=lambda item: (-len(item[1]), item[0]))
    return [(pool, len(row), format_html_join("", tile, row)) for pool, row in by_size]


def heat_map(nodes: QuerySet[Node], measure: str, nodes_url: str) -> HeatMap:
    """`nodes` come with their shares."""
    rows = _worst_first(nodes, measure, MOST_TILES)
    dense = len(rows) > NAMED_UP_TO
    caption = f", on the {MOST_TILES:,} fullest" if len(rows) > MOST_TILES else ""
    return HeatMap(measure, dense, _pools(rows[:MOST_TILES], nodes_url, dense=dense), caption)


def glance(nodes: QuerySet[Node], measure: str, nodes_url: str) -> HeatMap:
    """Small enough for the overview."""
    rows = _worst_first(nodes, measure, GLANCE)
    caption = f"Percent of {MEASURES[measure]}" + (f", on the {GLANCE} fullest" if len(rows) > GLANCE else "")
    return HeatMap(measure, True, _pools(rows[:GLANCE], nodes_url, dense=True), caption)
