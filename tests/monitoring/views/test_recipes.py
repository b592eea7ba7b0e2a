"""The manual's recipes are run against a real API server, so the pages must show the same ones."""

import html
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize(("way", "manual"), [("token", "connecting.md"), ("dump", "dumps.md")])
def test_the_page_shows_the_recipe_of_the_manual(admin_client, way, manual):
    recipe = re.search(r"```sh\n(.*?)\n```", (DOCS / manual).read_text(), re.DOTALL)[1]
    assert f"<code>{recipe}</code>" in html.unescape(admin_client.get(f"/add-cluster/?by={way}").text)
