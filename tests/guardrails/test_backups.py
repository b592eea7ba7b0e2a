import json
import zipfile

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
    product.run("restore", "before.zip")
    product.run("backup", "after.zip")
    before = tables(product.folder / "before.zip")
    assert before["monitoring_finding.jsonl"]
    assert tables(product.folder / "after.zip") == before

    product.run("reencrypt")
    product.env["GUARDRAILS_ENCRYPTION_KEY"] = "new-key"
    assert "cluster-token" in product.run("shell", "-c", READ_TOKEN).stdout
    product.run(
        "cluster", "import", "second", "-", stdin=json.dumps(dump)
    )  # ids go on from the restored ones
    assert "in use" in product.run("restore", "before.zip", "--lost-key", status=2).stderr


def test_a_backup_cut_short_is_refused(product):
    (product.folder / "cut.zip").write_bytes(b"PK\x03\x04 and no more")
    assert "cut.zip: not a whole backup" in product.run("restore", "cut.zip", status=2).stderr
