"""Installed copies run outside the checkout. They borrow this environment's dependencies, to stay offline."""

import ast
import re
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest
import urllib3

from tests.services.processes import find_program
from tests.services.product import CHECKOUT

PACKAGES = ("guardrails", "monitoring", "recommendations")


def python_module(*arguments):
    done = subprocess.run([sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def wheel(folder):
    # By way of the source distribution, as a release is built.
    python_module("build", "--no-isolation", "--outdir", folder, CHECKOUT)
    return next(folder.glob("cluster_guardrails-*.whl"))


def git_url(folder):
    find_program("git", "apt-get install git")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this copy has no history: use git clone")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_serves_pages_and_static_files(source, product, tmp_path):
    target = tmp_path / "site"
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile")
    python_module("pip", "install", *offline, "--target", target, source(tmp_path))
    product.command = [str(target / "bin" / "guardrails")]
    product.env["PYTHONPATH"] = str(target)

    product.run("setup")  # so that `up` is not the first start, which spends seconds on the demo
    url, _ = product.up()

    assert {path.parent.name for path in target.glob("*/__init__.py")} == set(PACKAGES)
    for name, options in (("rbac.yaml", []), ("rbac-actions.yaml", ["--actions"])):
        assert product.run("rbac", *options).stdout == (CHECKOUT / "deploy" / name).read_text()
    sign_in_page = urllib3.request("GET", url, timeout=120).data.decode()
    assert 'name="password"' in sign_in_page
    assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', sign_in_page)
    assert any(asset.endswith(".css") for asset in assets)
    assert [asset for asset in assets if urllib3.request("GET", url + asset, timeout=120).status != 200] == []


def imported_modules():
    for file in (file for package in PACKAGES for file in (CHECKOUT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module


def test_whatever_the_product_imports_is_in_its_requirements():
    declared = set(re.findall(r"^[\w-]+", (CHECKOUT / "requirements.txt").read_text().lower(), re.MULTILINE))
    imported = {module.partition(".")[0] for module in imported_modules()}
    third_party = imported - sys.stdlib_module_names - set(PACKAGES)
    providers = packages_distributions()

    assert {providers[module][0].lower().replace("_", "-") for module in third_party} - declared == set()
