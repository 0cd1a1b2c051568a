"""Books as they are downloaded."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from pathlib import Path

from params.errors import InputError
from params.files import read_bytes

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STREAMS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
DAMAGED = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, zstd.ZstdError)


def unpacked(path: Path, limit: int) -> tuple[bytes, str]:
    """The book, and its own name."""
    ending = path.suffix.lower()
    if ending in (".7z", ".rar", ".tar", ".tgz") or path.stem.lower().endswith(".tar"):
        raise InputError(f"{path} is an archive that cannot be read as it is. Unpack it, and name the book.")
    data = read_bytes(path, limit)
    if ending != ".zip" and ending not in STREAMS:
        return data, path.name
    try:
        if ending == ".zip":
            with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(name := _book_in(archive, path)) as file:
                data = file.read(limit + 1)
        else:
            with STREAMS[ending].open(io.BytesIO(data)) as stream:
                data, name = stream.read(limit + 1), path.stem
    except DAMAGED as error:
        raise InputError(f"{path} cannot be unpacked: {error}. Download it again, or unpack it yourself.") from None
    if len(data) > limit:
        raise InputError(f"{path} unpacks to more than the limit of {limit // 10**6} MB. Use a part of it.")
    return data, name


def _book_in(archive: zipfile.ZipFile, path: Path) -> str:
    books = [name for name in archive.namelist() if name.lower().endswith((".epd", ".pgn", ".fen"))]
    books = [name for name in books if not name.startswith("__MACOSX/")]
    if len(books) != 1:
        raise InputError(f"{path} holds {len(books)} books in EPD or PGN. Unpack it, and name one.")
    return books[0]
