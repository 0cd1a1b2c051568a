"""A search's findings in words."""

from params.schema import Values, as_text
from tuning.search.findings import Circle, FailingOption, FailureBound, Finding


def sentence(finding: Finding) -> str:
    match finding:
        case FailureBound(knob=knob, fails_at=fails_at, limit=limit):
            beyond = "more" if fails_at > limit else "less"
            return (
                f"Games fail with {knob} at {fails_at:.6g} or {beyond}. The furthest that finished one is {limit:.6g}."
            )
        case FailingOption(knob=knob, option=option):
            return f"Games fail with {knob} = {as_text(option)}."
        case Circle(best=best, latest=latest):
            return (
                f"This game looks circular. Self-play led from {_named(best, 'one set')} "
                f"to {_named(latest, 'another')}, yet the first does better against the start, so the search followed "
                "its games against the start. Give your real rivals with --against."
            )
    return finding.text


def _named(values: Values, otherwise: str) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in values.items()) or otherwise
