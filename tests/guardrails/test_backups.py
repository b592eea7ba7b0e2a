import json
import subprocess
import zipfile
from contextlib import suppress

import psycopg
import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db.models import BinaryField

from monitoring.alerts import channels
from monitoring.collecting import clusters
from monitoring.encryption import decrypt
from monitoring.errors import ExplainedError
from monitoring.models import Source
from monitoring.sources.connection import from_token
from recommendations.models import Action
from recommendations.pricing import lists
from tests import builders as b

READ_TOKEN = "from monitoring.models import Cluster; print(Cluster.objects.get(name='live').connection.token)"
ADD_LIVE = (
    "from monitoring.collecting.clusters import add; from monitoring.sources.connection import from_token;"
    "add('live', from_token('https://127.0.0.1:1', 'cluster-token'))"
)


def tables(path):
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist()) - {"manifest.json"}
        return {name: [json.loads(line) for line in archive.read(name).splitlines()] for name in names}


def test_an_embedded_installation_moves_to_postgresql_whole_and_changes_its_key(product, postgres):
    dump = b.as_list(
        b.node("n1", memory="4Ti"), b.deployment("web", on=["n1"], cpu_limit="8"), b.pod_metrics("web-0")
    )
    product.run("cluster", "import", "site", "-", stdin=json.dumps(dump))
    product.run("shell", "-c", ADD_LIVE)
    product.run("backup", "before.zip")
    old_key = (product.folder / "data" / "encryption.key").read_text()

    product.env |= {"DATABASE_URL": postgres, "GUARDRAILS_ENCRYPTION_KEY": "new-key"}
    assert "another encryption key" in product.run("restore", "before.zip", status=2).stderr
    product.env["GUARDRAILS_ENCRYPTION_KEY"] = f"new-key,{old_key}"
    with (product.folder / "before.zip").open("rb") as backup:
        subprocess.run([*product.command, "restore", "-"], input=backup.read(), env=product.env, check=True)
    product.run("backup", "after.zip")
    before = tables(product.folder / "before.zip")
    assert before["monitoring_finding.jsonl"]
    assert tables(product.folder / "after.zip") == before
    with psycopg.connect(postgres) as database:
        names = database.execute("SELECT tablename || '.jsonl' FROM pg_tables WHERE schemaname = 'public'")
        assert {name for (name,) in names} - set(before) == {"django_migrations.jsonl"}

    product.run("reencrypt")
    product.env["GUARDRAILS_ENCRYPTION_KEY"] = "new-key"
    assert "cluster-token" in product.run("shell", "-c", READ_TOKEN).stdout
    product.run(
        "cluster", "import", "second", "-", stdin=json.dumps(dump)
    )  # ids go on from the restored ones
    assert "in use" in product.run("restore", "before.zip", "--lost-key", status=2).stderr


def test_an_action_in_mid_run_is_not_taken_up_from_a_backup(admin, monkeypatch, tmp_path):
    monkeypatch.setattr("guardrails.management.commands.restore.migrate", lambda: None)
    cluster = clusters.add("live", from_token("https://127.0.0.1:1", "token"))
    action = Action.objects.create(cluster=cluster, request={}, state=Action.State.RUNNING)
    monkeypatch.setattr("guardrails.management.commands.restore.restore_backup", lambda *_, **__: 1)
    (tmp_path / "backup.zip").touch()
    call_command("restore", tmp_path / "backup.zip")
    action.refresh_from_db()
    assert action.state == Action.State.CANCELLED


def test_a_backup_cut_short_is_refused(product):
    (product.folder / "cut.zip").write_bytes(b"PK\x03\x04 and no more")
    assert "cut.zip: not a whole backup" in product.run("restore", "cut.zip", status=2).stderr


def readable_secrets():
    found = {}
    for model in apps.get_models():
        for field in (field for field in model._meta.fields if isinstance(field, BinaryField)):
            for sealed in model._base_manager.values_list(field.name, flat=True):
                with suppress(ExplainedError):
                    found[model.__name__] = decrypt(sealed or b"")
    return found


def test_a_new_key_reaches_every_kind_of_secret_or_none(admin, settings, monkeypatch):
    monkeypatch.setattr("monitoring.management.database.prepare", lambda: None)
    settings.ENCRYPTION_KEY, url = "old", "https://127.0.0.1:1"
    cluster = clusters.add("live", from_token(url, "token"))
    clusters.start_connection_test(cluster.connection, by=admin)
    Source.configure(cluster, "prometheus", {"url": url})
    lists.subscribe("list", lists.Origin(url=url), admin)
    settings.ENCRYPTION_KEY = "older"
    channels.save({"name": "chat", "kind": "webhook", "url": url})

    settings.ENCRYPTION_KEY = "new,old"
    with pytest.raises(CommandError, match="because of the channel chat"):
        call_command("reencrypt")
    settings.ENCRYPTION_KEY = "old,older"
    before = readable_secrets()
    assert set(before) == {"Cluster", "JobAttachment", "Source", "PriceList", "Channel"}

    settings.ENCRYPTION_KEY = "new,old,older"
    call_command("reencrypt")
    settings.ENCRYPTION_KEY = "new"
    assert readable_secrets() == before
