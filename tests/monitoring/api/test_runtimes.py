from tests import builders
from tests.stored import stored_cluster


def test_a_notebook_without_readings_is_unknown_rather_than_idle(api):
    notebook = builders.pod(
        "jupyter-ada",
        node="a",
        cpu="2",
        labels={"component": "singleuser-server"},
        annotations={"hub.jupyter.org/username": "ada"},
    )
    stored_cluster(builders.node("a"), notebook)
    [runtime] = api.results("runtimes/", owner="ada")

    assert (runtime["pods"], runtime["cpu_requested_m"]) == (["jupyter-ada"], 2000)
    assert (runtime["state"], runtime["idle_seconds"]) == ("unknown", None)
    assert api.get("clusters/prod/idle/").json()["unknown"] == 1


def test_a_hub_is_connected_and_forgotten_without_showing_its_token(api, prod):
    path, url = "clusters/prod/jupyterhub/", "https://127.0.0.1:1"

    assert "token" in api.put(path, {"url": url}).json()["detail"]
    connected = api.put(path, {"url": url, "token": "hub-secret"})
    assert connected.json() == {"url": url, "namespace": "", "read_at": None, "error": ""}
    api.delete(path)
    assert api.get(path).json()["url"] is None
