"""The project's own tables: a row per study, and a journal of JSON documents from which the study can be resumed."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from params.errors import InputError, RunError, shown, suggestion

FORMAT_VERSION = 1
BUSY_SECONDS = 30
SQLITE_HEADER = b"SQLite format 3\0"

metadata = sa.MetaData()
formats = sa.Table("evaltune_format", metadata, sa.Column("version", sa.Integer, primary_key=True, autoincrement=False))
studies = sa.Table(
    "evaltune_studies",
    metadata,
    sa.Column("name", sa.String(200), primary_key=True),
    sa.Column("settings", sa.Text, nullable=False),
    sa.Column("state", sa.String(20), nullable=False),
    sa.Column("progress", sa.Text, nullable=False, default="{}"),
    sa.Column("owner", sa.Text, nullable=False, default=""),
    sa.Column("heartbeat", sa.Double, nullable=False, default=0.0),
    sa.Column("stop_requested", sa.Boolean, nullable=False, default=False),
)
journal = sa.Table(
    "evaltune_journal",
    metadata,
    sa.Column("study", sa.String(200), primary_key=True),
    sa.Column("key", sa.String(100), primary_key=True),
    sa.Column("document", sa.Text, nullable=False),
)


def _parsed(location: str) -> sa.URL:
    if "://" not in location:
        return sa.URL.create("sqlite", database=os.path.expanduser(location))
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(
            "--storage is not a valid URL. Write postgresql://user:password@host/database, or a path."
        ) from None
    if url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise InputError(f"--storage: {shown(url.get_backend_name())} is not supported. Use SQLite or PostgreSQL.")
    if "@" in (url.host or "") + (url.database or "") and url.get_backend_name() != "sqlite":
        raise InputError("--storage has more than one '@'. In a password, write it as %40.")
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


def tune_sqlite(engine: sa.Engine) -> None:
    # In WAL mode this is still safe against corruption. A power cut can undo the last commits, which are then replayed.
    sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))


class Store:
    def __init__(self, location: str) -> None:
        """Nothing is created or changed until `create` is called."""
        self.url = _parsed(location)
        self.path = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self.label = str(
            self.path or self.url.difference_update_query(["password"]).render_as_string(hide_password=True)
        )
        self.connect_args = {"timeout": BUSY_SECONDS} if self.path else {"connect_timeout": 10}
        if self.path:
            self._check_file(self.path)
        try:
            self.engine = sa.create_engine(self.url, connect_args=self.connect_args)
        except (ImportError, sa.exc.NoSuchModuleError):
            raise InputError("PostgreSQL needs its driver. Install it with: pip install 'evaltune[postgres]'") from None
        if self.path:
            tune_sqlite(self.engine)
        self.exists = (not self.path or self.path.exists()) and self._has_our_format()

    @staticmethod
    def _check_file(path: Path) -> None:
        try:
            if path.is_dir() or not path.parent.is_dir() or path.name == ":memory:":
                raise InputError(f"--storage {path} cannot be a database. Name a file in a folder that exists.")
            if path.exists():
                with path.open("rb") as file:
                    if file.read(len(SQLITE_HEADER)) not in (b"", SQLITE_HEADER):
                        raise InputError(
                            f"{path} is not a database. Point --storage at a studies.db, or at a new file."
                        )
        except OSError as error:
            raise InputError(f"--storage {path}: {error.strerror}. Check the path.") from None

    def _has_our_format(self) -> bool:
        with self.transaction() as connection:
            if not sa.inspect(connection).has_table(formats.name):
                return False
            version = connection.scalar(sa.select(sa.func.max(formats.c.version)))
        if version is not None and version > FORMAT_VERSION:
            raise InputError(
                f"{self.label} is in format {version}, from a newer evaltune; this one reads up to {FORMAT_VERSION}. "
                "Upgrade evaltune. The store was not changed."
            )
        return version is not None

    def create(self) -> None:
        """Make the store ready for writing."""
        if (
            self.path
            and self.path.exists()
            and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222)
        ):
            raise RunError(f"{self.label} is read-only. Make it writable, or choose another --storage.")
        with self.explaining():
            retrying(self._create_tables)
        self.exists = True

    def _create_tables(self) -> None:
        with self.engine.begin() as connection:
            if self.path:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # lets the dashboard read while a study writes
            metadata.create_all(connection)
            if connection.scalar(sa.select(formats.c.version)) is None:
                connection.execute(formats.insert().values(version=FORMAT_VERSION))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the database's errors into messages, with no password in them."""
        try:
            yield
        except Exception as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, sa.exc.DBAPIError):
                cause = cause.__cause__
            if not isinstance(cause, sa.exc.DBAPIError) or isinstance(error, InputError | RunError):
                raise
            raise self._explained(" ".join(str(cause.orig).split())) from None

    def _explained(self, reason: str) -> Exception:
        for secret in filter(None, (self.url.password, self.url.query.get("password"))):
            reason = reason.replace(str(secret), "***")
        if re.search("not a database|malformed", reason):
            return InputError(f"{self.label} is damaged or not a database ({reason}). Point --storage at another file.")
        if re.search("is full|No space|disk I/O", reason):
            fix = "The disk may be full. Free some space"
        elif re.search("readonly|read-only|unable to open", reason):
            fix = "It or its folder may be read-only. Make both writable"
        else:
            fix = "Check that it is reachable and that no other program holds it"
        return RunError(
            f"Cannot use {self.label}: {reason}. {fix}; what was stored is safe, and the same command resumes."
        )

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.explaining(), self.engine.begin() as connection:
            yield connection

    def names(self) -> list[str]:
        if not self.exists:
            return []
        with self.transaction() as connection:
            return sorted(connection.scalars(sa.select(studies.c.name)))

    def row(self, name: str) -> Any:
        if name not in (names := self.names()):
            hint = suggestion(name, names) if names else "Start one with: tune start puzzle-eval"
            raise InputError(f"There is no study {shown(name)} in {self.label}. {hint}")
        with self.transaction() as connection:
            return connection.execute(studies.select().where(studies.c.name == name)).one()

    def read(self, study: str, key: str) -> Any:
        with self.transaction() as connection:
            text = connection.scalar(
                sa.select(journal.c.document).where(journal.c.study == study, journal.c.key == key)
            )
        return None if text is None else json.loads(text)

    def close(self) -> None:
        """The last connection to close folds SQLite's log into the file, which can then be copied alone."""
        self.engine.dispose()


def retrying(create_tables: Any) -> Any:
    """Two processes that make the same tables at once get in each other's way, once."""
    for _ in range(4):
        try:
            return create_tables()
        except sa.exc.DBAPIError:
            time.sleep(0.2)
    return create_tables()
