"""Multiplies the rows of every table, so that a new model needs no line here."""

from contextlib import suppress
from graphlib import TopologicalSorter

from django.apps import apps
from django.db import IntegrityError, transaction

NAMES = {"name", "username", "key", "service", "digest", "group"}


def _links(model):
    return [field for field in model._meta.concrete_fields if field.is_relation]


def _parents_first():
    own = [
        model for app in ("monitoring", "recommendations") for model in apps.get_app_config(app).get_models()
    ]
    return TopologicalSorter({m: [link.related_model for link in _links(m)] for m in own}).static_order()


def _insert(model, values, suffix):
    """The id, or None if the table allows no such row."""
    names = {values[field] for field in NAMES & values.keys() if isinstance(values[field], str)} - {""}
    fields = (NAMES | {"namespace"}) & values.keys()  # a namespace's own rows bear its name twice
    renamed = {field: f"{values[field]}{suffix}"[-60:] for field in fields if values[field] in names}
    with suppress(IntegrityError), transaction.atomic():
        return model.objects.create(**values | renamed | {"id": None}).pk


def multiply():
    """Each row gets a twin beside it, and more under the twin of each of its parents."""
    twins = {}
    for model in _parents_first():
        for row in list(model.objects.order_by("pk").values()):
            twin = _insert(model, row, "-twin")
            for link in _links(model):
                if parent := twins.get((link.related_model, row[link.attname])):
                    cousin = _insert(model, row | {link.attname: parent}, f"-{link.name}")
                    twin = twin or cousin
            twins[model, row["id"]] = twin
