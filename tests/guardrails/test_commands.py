"""The commands as an admin types them."""

import json
import re
import stat

import urllib3

from tests import builders as b

RISKY = [b.node("n1"), b.deployment("web", on=["n1"], cpu="100m", cpu_limit="8")]


def listed(url, token, path):
    return urllib3.request(
        "GET", f"{url}/api/v1/{path}", headers={"Authorization": f"Bearer {token}"}
    ).json()["results"]


def test_scan_leaves_no_data_folder(product):
    product.run("scan", "-", stdin=json.dumps(b.as_list(RISKY)))
    assert not (product.folder / "data").exists()


def test_bad_input_is_one_line_and_stores_nothing(product):
    (product.folder / "cut.json").write_text(json.dumps(b.as_list(RISKY))[:-40])
    error = product.run("cluster", "import", "site", "cut.json", status=2).stderr
    assert error.count("\n") == 1
    assert "cut.json" in error
    assert "site" not in product.run("cluster", "list").stdout


def test_the_embedded_server_polls_a_cluster_added_while_it_runs(product, control_plane):
    control_plane.load(b.flatten(RISKY))
    product.run("cluster", "import", "site", "-", stdin=json.dumps(b.as_list(RISKY)))
    token = product.run("token", "create", "admin").stdout.strip()
    url, server = product.up()
    product.run("cluster", "add", "lab", "--kubeconfig", control_plane.kubeconfig)
    found = server.wait_until(
        lambda: listed(url, token, "findings/?cluster=lab&check=limit-ratio"), "it polled"
    )

    assert [finding["name"] for finding in found] == ["web"]
    assert [cluster["name"] for cluster in listed(url, token, "clusters/")] == ["lab", "site"]
    assert re.search(r"Password: \S{20}", server.output)
    assert "Password" not in product.run("setup").stdout
    assert stat.S_IMODE((product.folder / "data" / "encryption.key").stat().st_mode) == 0o600


def test_the_embedded_server_works_behind_a_proxy_that_ends_tls(product):
    product.env["GUARDRAILS_PUBLIC_URL"] = "https://guardrails.example.test"
    product.run("cluster", "import", "site", "-", stdin=json.dumps(b.as_list(RISKY)))  # so no demo is made
    url, _ = product.up()

    def status(scheme):
        headers = {"Host": "guardrails.example.test", "X-Forwarded-Proto": scheme}
        return urllib3.request("GET", f"{url}/login/", headers=headers, redirect=False).status

    assert (status("https"), status("http")) == (200, 301)


def test_production_refuses_to_start_without_its_keys(product):
    product.env["REDIS_URL"] = "redis://127.0.0.1:1/0"
    assert "GUARDRAILS_SECRET_KEY" in product.run("setup", status=1).stderr
