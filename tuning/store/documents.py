"""Typed documents for the journal."""

import base64
import io
import zlib
from dataclasses import dataclass
from typing import Annotated, Generic, Protocol, TypeVar

import numpy as np
from pydantic import BaseModel, PlainSerializer, PlainValidator

from sim.contract import Floats

Document = TypeVar("Document", bound=BaseModel)
LOG = "log/"  # the keys of a search's games begin so. They are never all in memory.


def packed(array: Floats) -> str:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return base64.b64encode(zlib.compress(file.getvalue(), 1)).decode()


def unpacked(value: str | Floats) -> Floats:
    if isinstance(value, str):
        return np.load(io.BytesIO(zlib.decompress(base64.b64decode(value))), allow_pickle=False)
    return np.asarray(value)


# Exact to the bit, infinities included, which JSON's numbers are not.
StoredArray = Annotated[Floats, PlainValidator(unpacked), PlainSerializer(packed)]


@dataclass(frozen=True)
class Key(Generic[Document]):
    name: str
    kind: type[Document]


class Journal(Protocol):
    """One study's documents."""

    def read(self, key: Key[Document]) -> Document | None: ...

    def write(self, key: Key[Document], document: Document) -> None: ...


class InMemory:
    """A journal as it was read, or one that need not outlive its process."""

    def __init__(self, texts: dict[str, str] | None = None) -> None:
        self.texts = texts or {}

    def read(self, key: Key[Document]) -> Document | None:
        return key.kind.model_validate_json(self.texts[key.name]) if key.name in self.texts else None

    def write(self, key: Key[Document], document: Document) -> None:
        self.texts[key.name] = document.model_dump_json()
