"""A search's findings in words."""

from params.schema import as_text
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
        case Circle():
            return (
                "Self-play led to values that do worse against the start than earlier ones did, as in a cycle. "
                "The search went back, and from there judged its probes by how they do against the start."
            )
    return finding.text
