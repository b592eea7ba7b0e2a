"""Tables that filter, sort, page and export, with their state in the URL."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import django_tables2 as tables
from django import forms
from django.core.paginator import Page
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.text import slugify
from django_filters import FilterSet
from django_tables2.data import TableListData, TableQuerysetData
from django_tables2.rows import BoundRow

from monitoring.web.cells import NOTHING
from monitoring.web.columns import Column, read
from monitoring.web.paging import IdsFirstPaginator
from monitoring.web.spreadsheets import csv_response

Rows = QuerySet[Any] | Sequence[Any]


def _sort_keys(table: tables.Table) -> list[tuple[str, bool]]:
    """Each field to sort by, and whether it descends."""
    keys = (key for alias in table.order_by for key in table.columns[alias.bare].order_by)
    return [(key.bare, key.is_descending) for key in keys]


class _QuerysetData(TableQuerysetData):  # type: ignore[misc]
    data: QuerySet[Any]
    ordering = None

    def order_by(self, aliases: object) -> None:
        order = [
            (F(key).desc if down else F(key).asc)(nulls_last=True) for key, down in _sort_keys(self.table)
        ]
        # The key breaks ties, or a row could appear on two pages.
        self.data = self.data.order_by(*order, *self.data.query.order_by, "pk")


class _ListData(TableListData):  # type: ignore[misc]
    data: list[Any]

    def order_by(self, aliases: object) -> None:
        for key, down in reversed(_sort_keys(self.table)):
            value = partial(read, path=key)
            known = [row for row in self.data if value(row) is not None]
            self.data = sorted(known, key=value, reverse=down) + [r for r in self.data if value(r) is None]


def _cell_reader(table: tables.Table, bound: Any) -> Callable[[Any], Any]:
    """As `BoundRow.get_cell`, which inspects the renderer and the model anew for each cell."""
    if bound.link:
        return lambda record: BoundRow(record, table).get_cell(bound.name)
    wanted, path, default = list(inspect.signature(bound.render).parameters), bound.accessor, bound.default
    way, separator, field = path.rpartition("__")
    label_path = f"{way}{separator}get_{field}_display"  # of a field with choices

    def cell(record: Any) -> Any:
        value = read(record, label_path) or read(record, path)
        if value in bound.column.empty_values:
            return default
        offered = {"value": value, "record": record, "column": bound.column, "table": table}
        return bound.render(**{name: offered[name] for name in wanted})

    return cell


class _SearchForm(forms.Form):
    q = forms.CharField(label="Search", required=False)


class Listing:
    """One table of a page. Querysets are narrowed by `filters`; lists by a search of the `search` fields.

    `prefix` keeps apart the URL parameters of several tables on one page.
    """

    def __init__(
        self,
        request: HttpRequest,
        table: type[tables.Table],
        rows: Rows,
        *,
        title: str,
        empty: str = "Nothing here yet.",
        filters: type[FilterSet] | None = None,
        search: Sequence[str] = (),
        exclude: Sequence[str] = (),
        prefix: str = "",
        per_page: int = 50,
    ) -> None:
        self.request, self.title, self.empty, self.per_page = request, title, empty, per_page
        self.prefix = f"{prefix}-" if prefix else ""
        self.anchor = slugify(title)
        self.form: forms.Form | None = None
        if filters:
            filterset = filters(request.GET, rows, request=request, prefix=prefix or None)
            self.form = filterset.form
            rows = filterset.qs if filterset.is_valid() else filterset.queryset.none()
        elif search:
            self.form = _SearchForm(request.GET, prefix=prefix or None)
            text = request.GET.get(f"{self.prefix}q", "").strip().casefold()
            rows = [row for row in rows if any(text in str(read(row, f)).casefold() for f in search)]
        self.rows = rows
        data = _QuerysetData(rows) if isinstance(rows, QuerySet) else _ListData(list(rows))
        self.table = table(data, exclude=exclude, order_by=self._order(table), default=NOTHING)
        self.table.request = request
        self.table.cluster_name = request.resolver_match and request.resolver_match.kwargs.get("cluster")

    def _order(self, table: type[tables.Table]) -> Sequence[str]:
        asked = self.request.GET.get(f"{self.prefix}sort", "")
        return [asked] if asked.removeprefix("-") in table.base_columns else table._meta.order_by or ()

    def url(self, **changes: object) -> str:
        """This page with some of the table's parameters changed, or dropped if None."""
        query = self.request.GET.copy()
        for name, value in ({"page": None} | changes).items():
            query.pop(self.prefix + name, None)
            if value is not None:
                query[self.prefix + name] = str(value)
        return f"?{query.urlencode()}#{self.anchor}"

    @cached_property
    def page(self) -> Page[Any]:
        paginator = IdsFirstPaginator(self.table.data.data, self.per_page)
        return paginator.get_page(self.request.GET.get(f"{self.prefix}page"))

    @property
    def headings(self) -> list[tuple[Any, str]]:
        return [(column, self.url(sort=column.order_by_alias.next)) for column in self.table.columns]

    @property
    def body(self) -> list[list[tuple[str, Any]]]:
        table = self.table
        readers = [
            (column.attrs["td"]["class"] or "", _cell_reader(table, column)) for column in table.columns
        ]
        return [[(css, cell(row)) for css, cell in readers] for row in self.page.object_list]

    @property
    def links(self) -> dict[str, str]:
        return {
            "previous": self.url(page=self.page.number - 1),
            "next": self.url(page=self.page.number + 1),
            "csv": self.url(export="csv"),
            "clear": self.url(**dict.fromkeys(self.form.fields if self.form else ())),
        }

    @property
    def is_filtered(self) -> bool:
        return any(self.request.GET.get(field.html_name) for field in self.form or ())

    @property
    def other_parameters(self) -> list[tuple[str, str]]:
        """What the filter form must carry along."""
        own = {field.html_name for field in self.form or ()} | {f"{self.prefix}page"}
        return [(name, value) for name, value in self.request.GET.dict().items() if name not in own]

    def raw_rows(self) -> Iterator[list[Any]]:
        """The header and every filtered row, with hidden columns too."""
        fields: dict[str, tuple[str, Any]] = {}
        for bound in self.table.columns.iterall():
            column = bound.column
            if column.exclude_from_export:
                continue
            fields |= {name.capitalize(): (name, None) for name in getattr(column, "context_fields", ())}
            unit, raw = (column.unit, column.raw) if isinstance(column, Column) else ("", None)
            fields[f"{bound.header} ({unit})" if unit else str(bound.header)] = (str(bound.accessor), raw)
        yield list(fields)
        rows = self.table.data.data
        for row in rows.iterator(2000) if isinstance(rows, QuerySet) else rows:
            values = ((read(row, path), raw) for path, raw in fields.values())
            yield [raw(value) if raw and value is not None else value for value, raw in values]


def render_page(request: HttpRequest, template: str, context: Mapping[str, Any]) -> HttpResponseBase:
    """Like `render`, but answers with CSV when the URL asks that of a `Listing` in the context."""
    for listing in context.values():
        if isinstance(listing, Listing) and request.GET.get(f"{listing.prefix}export") == "csv":
            name = slugify(f"{listing.table.cluster_name or ''} {listing.title}")
            return csv_response(f"{name}.csv", listing.raw_rows())
    return render(request, template, context)
