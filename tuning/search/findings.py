"""What a search finds out about the game, beside its result."""

from typing import Literal

from pydantic import BaseModel

from params.schema import Value, Values, as_text


class FailureBound(BaseModel, frozen=True):
    """Games failed from one value of a knob on. `limit` is the furthest that finished one."""

    kind: Literal["bound"] = "bound"
    knob: str
    fails_at: float
    limit: float


class FailingOption(BaseModel, frozen=True):
    kind: Literal["option"] = "option"
    knob: str
    option: Value


class Circle(BaseModel, frozen=True):
    """Self-play favours `latest`, and `best` does better against the start. They list the knobs that differ."""

    kind: Literal["circle"] = "circle"
    best: dict[str, Value] = {}
    latest: dict[str, Value] = {}
    path: list[dict[str, Value]] = []  # whole sets, the last of which has `latest`


class Remark(BaseModel, frozen=True):
    """One that is already in words."""

    kind: Literal["remark"] = "remark"
    text: str


Finding = FailureBound | FailingOption | Circle | Remark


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
                f"to {_named(latest, 'another')}, yet the first does better against the starting values, so the "
                "search followed its games against those. Give your real rivals with --against."
            )
    return finding.text


def _named(values: Values, otherwise: str) -> str:
    return ", ".join(f"{name}={as_text(value)}" for name, value in values.items()) or otherwise
