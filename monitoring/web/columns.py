"""Table columns that show a value with its unit, and export it raw."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import django_tables2 as tables
from django.urls import reverse
from django.utils.html import format_html

from monitoring.checks.base import Severity
from monitoring.kube import wording
from monitoring.web import cells


def read(record: Any, path: str) -> Any:
    """A row's value at a path such as `cluster__name`. Rows are models, structs or dicts."""
    for name in path.split("__"):
        record = record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)
    return record() if callable(record) else record


class Column(tables.Column):  # type: ignore[misc]
    css = ""
    unit = ""  # of the raw value, for the CSV header
    largest_first = False
    absent: str | None = None  # shown for None, unless `default` is given

    def __init__(self, verbose_name: str | None = None, **options: Any) -> None:
        options.setdefault("attrs", {"cell": {"class": self.css}})
        options.setdefault("initial_sort_descending", self.largest_first)
        options.setdefault("default", self.absent)
        super().__init__(verbose_name, **options)

    def raw(self, value: Any) -> Any:
        return value


class ProseColumn(Column):
    """A sentence, which may wrap."""

    css = "sentence"


class PhraseColumn(Column):
    """A few words, which may wrap."""

    css = "phrase"


class WordColumn(Column):
    """A short name, which never wraps."""

    css = "whole"


class NumberColumn(Column):
    css = "number"
    largest_first = True
    absent: str | None = cells.UNKNOWN

    def render(self, value: float) -> str:
        return f"{round(value, 1):,.15g}"


class TallyColumn(NumberColumn):
    """A count of bad things, which stands out unless it is 0."""

    def __init__(self, verbose_name: str | None = None, *, tone: str, **options: Any) -> None:
        super().__init__(verbose_name, **options)
        self.tone = tone

    def render(self, value: float) -> str:
        return cells.pill(f"{value:,}", self.tone) if value else "0"


class CpuColumn(NumberColumn):
    unit = "millicores"

    def render(self, value: float) -> str:
        return wording.cpu(value)


class MemoryColumn(NumberColumn):
    unit = "bytes"

    def render(self, value: float) -> str:
        return wording.memory(value)


class MoneyColumn(NumberColumn):
    unit = "USD"

    def __init__(self, verbose_name: str | None = None, *, cents: bool = False, **options: Any) -> None:
        super().__init__(verbose_name, **options)
        self.cents = cents

    def render(self, value: float) -> str:
        return wording.dollars(value, cents=self.cents)


class ShareColumn(NumberColumn):
    """A share from 0 to 1 as a bar, which turns amber and red near 1 unless `alarm` is off."""

    css = "whole"
    unit = "share"

    def __init__(self, verbose_name: str | None = None, *, alarm: bool = True, **options: Any) -> None:
        super().__init__(verbose_name, **options)
        self.alarm = alarm

    def render(self, value: float) -> str:
        return cells.share_bar(value, alarm=self.alarm)


class DurationColumn(NumberColumn):
    """A timedelta, or a number of seconds."""

    unit = "seconds"

    def raw(self, value: timedelta | float) -> float:
        return value.total_seconds() if isinstance(value, timedelta) else value

    def render(self, value: Any) -> str:
        return wording.duration(timedelta(seconds=self.raw(value)))


class AgeColumn(Column):
    css = "whole"
    largest_first = True

    def render(self, value: datetime) -> str:
        return cells.ago(value)


class SeverityColumn(Column):
    largest_first = True

    def raw(self, value: int) -> str:
        return str(Severity(value))

    def render(self, record: Any) -> str:
        return cells.severity(read(record, self.accessor))


class LinkColumn(WordColumn):
    """The name of a node or a namespace, linked to its page: `LinkColumn("Node", page="node")`."""

    def __init__(self, verbose_name: str | None = None, *, page: str, **options: Any) -> None:
        super().__init__(verbose_name, **options)
        self.page = page

    def render(self, value: str, table: Any) -> str:
        url = reverse(self.page, args=[table.cluster_name, value])
        return format_html('<a href="{}" title="{}">{}</a>', url, value, cells.short_name(value))


class SubjectColumn(Column):
    """A name linked to its page, above the row's `kind`, `namespace` and the field named by `detail`."""

    css = "subject"

    def __init__(self, verbose_name: str | None = None, *, detail: str = "", **options: Any) -> None:
        super().__init__(verbose_name, **options)
        self.context_fields = ("namespace", "kind", detail) if detail else ("namespace", "kind")

    def render(self, value: str, record: Any, table: Any) -> str:
        namespace, kind, *detail = (read(record, field) or "" for field in self.context_fields)
        return cells.subject_link(table.cluster_name, namespace, kind, value, *detail)
