"""Runs one check on manifests."""

from monitoring.checks.base import Observation
from monitoring.checks.running import run_check
from tests.builders import NOW, snapshot


def judge(module, *objects, now=NOW, facts=(), firing=(), forbidden=(), **settings):
    seen = snapshot(*objects, at=now, forbidden=forbidden)
    observation = Observation(seen, now, {type(fact): fact for fact in facts}, set(firing))
    return run_check(module.CHECK, observation, module.CHECK.settings(**settings))


def found(verdict):
    """As {"name" or "name/aspect": severity}."""
    return {"/".join(filter(None, f.subject[2:])): str(f.severity) for f in verdict.findings}


def only(verdict):
    (finding,) = verdict.findings
    return finding
