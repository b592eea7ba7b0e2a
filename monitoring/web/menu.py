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
MOST_LINKS = 17  # unfolded at once, so that the sidebar fits a laptop


@dataclass
class Link:
    title: str
    url: str
    current: bool = False


@dataclass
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
    in_site = {"admin"} if user.is_superuser else set()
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
        link.current = True
        if item.section != "Site" and (user.is_superuser or item.audience == "tenant"):
            page = item.url_name
    switcher = [Link(other.name, reverse(page, args=[other.name]), other == cluster) for other in clusters]
    return Menu(cluster, switcher, _sections(shown))


def _sections(shown: list[tuple[MenuItem, Link]]) -> list[Section]:
    """The page's own section is unfolded, and so are the first few others if there is room."""
    sections = [
        Section(title, links, any(link.current for link in links))
        for title in SECTIONS
        if (links := [link for item, link in shown if item.section == title])
    ]
    for section in sections:
        if sum(len(each.links) for each in sections if each.open or each is section) > MOST_LINKS:
            break
        section.open = True
    return sections


def fix_links(cluster: Cluster, allowed: Collection[str]) -> dict[str, Link]:
    """By check, the page that holds its fix, if it is in the menu of these audiences."""
    items = {item.url_name: item for area in areas() for item in area.menu if item.audience in allowed}
    fixable = (check for check in checks().values() if check.fix_page in items)
    return {check.name: _link(items[check.fix_page], cluster) for check in fixable}
