"""What a search finds out about the game, beside its result."""

from typing import Literal

from pydantic import BaseModel

from params.schema import Value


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
