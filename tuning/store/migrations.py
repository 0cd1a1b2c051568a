"""Studies from earlier releases. One is upgraded in memory whenever it is read, and in the store when it next runs."""

import json
import re
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]  # of a format that no longer has types
Step = Callable[[Json, Json, dict[str, Json]], None]  # changes the settings, progress and journal in place


def _from_1(settings: Json, progress: Json, journal: dict[str, Json]) -> None:
    """Format 1 kept every round of a stage. Format 2 keeps one record a stage, with the state of its search."""
    for rival in settings["rivals"]:
        is_puzzle = settings["target"].startswith("puzzle-") and rival["name"] in _PUZZLE_STYLES
        rival["bot"] = "beam" if is_puzzle and "beam_width" in rival["values"] else "eval" if is_puzzle else ""
        if settings["target"] == "forest-mcts" and rival["values"].pop("rules_only", False):
            rival["bot"] = "rules-only"
    for attempt in settings["attempts"]:
        attempt["stages"] = attempt.pop("rungs")
    before: Json = {"games": 0, "trials": 0, "params": settings["start"]}
    for index, plan in enumerate(stage for attempt in settings["attempts"] for stage in attempt["stages"]):
        parts = {key: journal.pop(key) for key in list(journal) if key.startswith(f"stage/{index}/")}
        stage = journal.get(f"stage/{index}") or (parts and _half_done(parts, before, progress))
        if not stage:
            break
        stage |= {"search_version": 1, "effort": plan["effort"], "games_before": before["games"]}
        stage["finished"] = "path" in stage
        stage["checkpoints"] = [_checkpoint(point, settings["seats"]) for point in stage.pop("path", [])]
        journal[f"stage/{index}"] = before = stage
    for key in [key for key in journal if key.startswith("verdict/") and key.endswith("/games")]:
        del journal[key]  # sums that a finished verdict has no more use for; an unfinished one plays them again


_PUZZLE_STYLES = ("rusher", "builder", "planner", "stacker")


def _half_done(parts: dict[str, Json], before: Json, progress: Json) -> Json:
    played = {
        key.removesuffix("/games"): part
        for key, part in parts.items()
        if key.endswith("/games") and all(part["tallies"])
    }
    rounds = {key: parts[key] for key in played if "/round/" in key}
    games = before["games"] + sum(tally[0] for part in played.values() for tally in part["tallies"])
    return {
        "params": progress.get("params", before["params"]) if rounds else before["params"],
        "games": games,
        "trials": before["trials"] + sum(len(each["trials"]) for each in rounds.values()),
        "seeds_used": games,  # no fewer than it used
        "seconds": max((each["seconds_before"] + played[key]["seconds"] for key, each in rounds.items()), default=0),
    }


def _checkpoint(point: Json, seats: int) -> Json:
    samples, score = point["samples"], point["score"]
    if seats == 1:  # a score of its own, with no spread, gives no estimate of a lead
        return {"games": point["games"], "values": point["values"], "mean": score}
    lead = 2 * score - 1
    return {"games": point["games"], "values": point["values"], "samples": samples, "mean": lead, "deviation": 1.0}


def _from_2(settings: Json, progress: Json, journal: dict[str, Json]) -> None:
    """Format 3 has one fingerprint, and says outright what format 2 left to be inferred."""
    parts = {"programs": settings.pop("version"), "imports": settings.pop("imports_version", "")}
    parts |= {f"opponent {rival['name']}": rival.pop("fingerprint", "") for rival in settings["rivals"]}
    settings["fingerprint"] = {part: mark for part, mark in parts.items() if mark}
    settings["top_effort"] = settings.get("top_effort") or settings["attempts"][-1]["verdict_effort"]
    source = settings.pop("source", None)
    settings["sources"] = settings["files"] = [source] if source else []
    settings["set_by_effort"] = []
    settings["constraints"] = [f"{first} <= {second}" for first, second in settings.pop("ordered")]
    settings["opponents"], settings["opponents_are_chosen"] = settings.pop("rivals"), settings.pop("rivals_are_chosen")
    choices = settings["choices"]
    knobs = {knob["name"]: knob for knob in settings["knobs"]}
    held, narrowed = ([text.partition("=")[0].strip() for text in choices[key]] for key in ("held", "ranges"))
    choices["held"] = {name: settings["start"][name] for name in held}
    choices["ranges"] = {name: [knobs[name]["min"], knobs[name]["max"]] for name in narrowed}
    for key, document in journal.items():
        if key.startswith("stage/") and document.get("search_version") == 1:
            document["measured_against"] = "the pool"
        if re.fullmatch(r"stage/\d+", key):
            document["findings"] = [{"kind": "remark", "text": text} for text in document.get("findings", [])]
        if key.startswith("explanation/"):
            journal[key.replace("explanation", "verdict")]["effects"] = list(map(_effect, document["knobs"]))


def _effect(undoing: Json) -> Json:
    unit = "elo" if "elo" in undoing else "mean"
    margin = (undoing[f"{unit}_high"] - undoing[f"{unit}_low"]) / 2
    return {"name": undoing["name"], "effect": undoing[unit], "error": margin}


def _from_3(settings: Json, progress: Json, journal: dict[str, Json]) -> None:
    """Format 3 kept the state of a search, which only that search could read. Format 4 keeps its games."""
    journal.pop("inheritance", None)
    for stage in (document for key, document in journal.items() if key.startswith("stage/")):
        stage.pop("state", None)
        stage.pop("in_play", None)


STEPS: dict[int, Step] = {1: _from_1, 2: _from_2, 3: _from_3}  # by the format that each starts from
FORMAT_VERSION = max(STEPS) + 1


def is_current(settings: str) -> bool:
    return json.loads(settings).get("format", 1) >= FORMAT_VERSION


def upgraded(settings: str, progress: str, journal: dict[str, str]) -> tuple[str, dict[str, str]]:
    study = json.loads(settings)
    documents = {key: json.loads(text) for key, text in journal.items()}
    for version in range(study.get("format", 1), FORMAT_VERSION):
        STEPS[version](study, json.loads(progress), documents)
    return json.dumps(study | {"format": FORMAT_VERSION}), {key: json.dumps(each) for key, each in documents.items()}
