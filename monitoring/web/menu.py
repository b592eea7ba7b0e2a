"""The sidebar: the areas' menu items that a user may open, and the cluster switcher."""

from collections.abc import Collection
from dataclasses import dataclass

from django.http import HttpRequest
from django.urls import reverse

from monitoring.accounts.roles import audiences
from monitoring.models import Cluster
from monitoring.registry import MenuItem, areas, checks
from monitoring.web.access import user_of

SECTIONS = ("Observe", "Advise", "Plan", "Manage", "Site")
MOST_CLUSTERS = 100  # in the switcher, which ends with a link to all of them
FOLDED = ("Plan", "Manage", "Site")  # until one of their pages is open, so that all fit a laptop


@dataclass
class Link:
    title: str
    url: str
    current: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    links: list[Link]
    open: bool


@dataclass(frozen=True)
class Menu:
    cluster: Cluster | None
    switcher: list[Link]
    sections: list[Section]


def _link(item: MenuItem, cluster: Cluster | None) -> Link:
    return Link(
        item.title, reverse(item.url_name, args=[cluster.name] if cluster and item.section != "Site" else [])
    )


def build(request: HttpRequest, cluster: Cluster | None) -> Menu:
    user = user_of(request)
    clusters = list(Cluster.objects.visible_to(user).only("name")[:MOST_CLUSTERS])
    cluster = cluster or (clusters[0] if len(clusters) == 1 else None)
    in_cluster = audiences(user, cluster) if cluster else set()
    in_site = {"tenant", "cluster", "admin"} if user.is_superuser else {"tenant"}
    shown = [
        (item, _link(item, cluster))
        for area in areas()
        for item in area.menu
        if item.audience in (in_site if item.section == "Site" else in_cluster)
    ]

    page = "cluster"
    # A detail page belongs to the item with the longest URL that leads to it.
    if enclosing := [(item, link) for item, link in shown if request.path.startswith(link.url)]:
        item, link = max(enclosing, key=lambda pair: len(pair[1].url))
        link.current = link.url != "/" or request.path == "/"
        if item.section != "Site" and (user.is_superuser or item.audience == "tenant"):
            page = item.url_name
    switcher = [Link(other.name, reverse(page, args=[other.name]), other == cluster) for other in clusters]

    sections = []
    for title in SECTIONS:
        if links := [link for item, link in shown if item.section == title]:
            unfolded = title not in FOLDED or cluster is None or any(link.current for link in links)
            sections.append(Section(title, links, unfolded))
    return Menu(cluster, switcher, sections)


def fix_links(cluster: Cluster, allowed: Collection[str]) -> dict[str, Link]:
    """By check, the page that holds its fix, if it is in the menu of these audiences."""
    items = {item.url_name: item for area in areas() for item in area.menu if item.audience in allowed}
    fixable = (check for check in checks().values() if check.fix_page in items)
    return {check.name: _link(items[check.fix_page], cluster) for check in fixable}
