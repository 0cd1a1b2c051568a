"""A search's findings in words."""

from params.schema import Values, as_text
from tuning.search.findings import Circle, FailingOption, FailureBound, Finding


def sentence(finding: Finding) -> str:
    match finding:
        case FailureBound(knob=knob, fails_at=fails_at, limit=limit):
            beyond, within = ("more", "less") if fails_at > limit else ("less", "more")
            return (
                f"Games fail with {knob} at {fails_at:.6g} or {beyond}, "
                f"so the search keeps it at {limit:.6g} or {within}."
            )
        case FailingOption(knob=knob, option=option):
            return f"Games fail with {knob} = {as_text(option)}."
        case Circle(best=best, latest=latest):
            return (
                f"This game looks circular. Self-play led from {_named(best, 'one set')} "
                f"to {_named(latest, 'another')}, yet the first does better against the start. The search went back "
                "to it, and from there judged its probes against the start. Give your real rivals with --against."
            )
    return finding.text


def _named(values: Values, otherwise: str) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in values.items()) or otherwise
