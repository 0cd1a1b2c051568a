"""Where a source's marks and the `[params]` of its tune.toml have drifted apart."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from params.errors import InputError
from params.formats import constant_name
from params.marks.comments import KnobKeys
from params.marks.source import MarkedSource, knobs_of
from params.schema import as_text
from sim.config import Config
from sim.process.system import system


def _marked_files(config: Config, folder: Path) -> list[MarkedSource]:
    """Of the files that a bot with reading code of its own is built from or run with."""
    words = f"{config.bot.build or ''} {config.bot.command or ''}".replace("'", " ").split()
    found = []
    for path in (folder / word for word in dict.fromkeys(words) if Path(word).suffix):
        with suppress(InputError):  # such marks are not what the study goes by
            source = MarkedSource(path)
            knobs_of([source])
            found.append(source)
    return found


def marks_beside(config: Config, folder: Path) -> dict[str, KnobKeys]:
    return {name: keys for source in _marked_files(config, folder) for name, keys in knobs_of([source]).items()}


def _from_words(config: Config, folder: Path) -> list[str]:
    return [word for source in _marked_files(config, folder) for word in ("--from", str(source.path))]


def drift(path: Path, config: Config, marked: dict[str, KnobKeys], live: bool) -> Iterator[str]:
    written = {constant_name(name): section for name, section in config.params.items()}
    fix = (
        "The source's is used; take it out of [params]."
        if live
        else "To take the marks in: "
        + system.joined(["tune", "init", *_from_words(config, path.parent), "-o", str(path), "--force"])
    )
    for name, keys in marked.items():
        section = written.get(constant_name(name))
        if not section and not live:
            yield f"the source marks {name}, which {path} lacks, so it is not tuned. {fix}"
        elif section and section.default != keys["default"]:
            yield (
                f"the source has {name} = {as_text(keys['default'])}, but {path} has {as_text(section.default)}. {fix}"
            )
