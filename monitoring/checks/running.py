"""Runs a check under the settings that all checks share."""

from dataclasses import replace

from monitoring.checks.base import Check, Observation, S, Verdict
from monitoring.checks.exemptions import Exemptions


def run_check(check: Check[S], observation: Observation, settings: S) -> Verdict:
    """An exempt subject is neither found nor unknown, so it resolves, as does all of a disabled check."""
    if not settings.enabled:
        return Verdict()
    verdict = check.run(observation, settings)
    if not (settings.exempt_namespaces or settings.exempt_labels):
        return verdict
    exemptions = Exemptions(observation.snapshot, settings)
    return replace(
        verdict,
        findings=[finding for finding in verdict.findings if not exemptions.cover(finding.subject)],
        unknown={subject for subject in verdict.unknown if not exemptions.cover(subject)},
    )
