"""Cutting a list into pages, for tables and the API alike."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet


class IdsFirstPaginator(Paginator):  # type: ignore[type-arg]
    """For a later page the database sorts every row before it, so it is given only their ids to sort."""

    def page(self, number: int | str) -> "Page[Any]":
        page, rows = super().page(number), self.object_list
        if page.number > 1 and isinstance(rows, QuerySet):
            ids = rows.values("pk")[page.start_index() - 1 : page.end_index()]
            page.object_list = rows.filter(pk__in=ids)
        return page
