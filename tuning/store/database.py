"""The project's own tables: a row per study, and a journal of JSON documents from which the study can be resumed."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from params.errors import InputError, RunError, shown, suggestion
from sim.build.selection import stores_in_use
from sim.process.system import system
from tuning.store import location as locations
from tuning.store.documents import LOG, Document, Key
from tuning.store.migrations import FORMAT_VERSION, is_current, upgraded

BUSY_SECONDS, CONNECT_SECONDS = 5, 10
LIBPQ_ARGS = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8"}  # whatever the database's own is
CONNECT_ARGS = {
    "pysqlite": {"timeout": BUSY_SECONDS},
    "psycopg": LIBPQ_ARGS,
    "psycopg2": LIBPQ_ARGS,
    "pg8000": {"timeout": CONNECT_SECONDS},
}
Result = TypeVar("Result")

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
leagues = sa.Table(
    "evaltune_leagues",
    metadata,
    sa.Column("name", sa.String(200), primary_key=True),
    sa.Column("settings", sa.Text, nullable=False),
    sa.Column("ratings", sa.Text, nullable=False, default=""),  # the latest table, for those who have no target
    sa.Column("owner", sa.Text, nullable=False, default=""),
    sa.Column("heartbeat", sa.Double, nullable=False, default=0.0),
)
league_games = sa.Table(
    "evaltune_league_games",
    metadata,
    sa.Column("league", sa.String(200), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("first", sa.Integer, nullable=False),
    sa.Column("second", sa.Integer, nullable=False),
    sa.Column("seeds", sa.LargeBinary, nullable=False),
    sa.Column("scores", sa.LargeBinary, nullable=False),
)
IS_NOT_LOG = journal.c.key.not_like(f"{LOG}%")


@dataclass(frozen=True)
class StudyRow:
    name: str
    settings: str
    state: str
    progress: str
    owner: str
    heartbeat: float
    stop_requested: bool
    # Of a study that is stored in an earlier format: its settings as they stand there, and its upgraded journal.
    old_settings: str | None = None
    upgraded_journal: dict[str, str] | None = None


def _documents(name: str, connection: sa.Connection, but: str = "") -> dict[str, str]:
    wanted = journal.c.study == name, journal.c.key.not_like(but), IS_NOT_LOG
    entries = connection.execute(sa.select(journal.c.key, journal.c.document).where(*wanted))
    return {entry.key: entry.document for entry in entries}


def _upgraded(row: StudyRow, connection: sa.Connection) -> StudyRow:
    if is_current(row.settings):
        return row
    settings, documents = upgraded(row.settings, row.progress, _documents(row.name, connection))
    return replace(row, settings=settings, old_settings=row.settings, upgraded_journal=documents)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        return (found := path.stat()).st_dev, found.st_ino
    except OSError:
        return None


class Store:
    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        """Nothing is created or changed until `create` is called."""
        location = locations.usual_location() if location is None else os.fspath(location)
        self.url = locations.parsed(location)
        self.path = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self.label = locations.label(self.url)
        # With its password, and the same from any folder.
        self.location = str(self.path.resolve()) if self.path else self.url.render_as_string(hide_password=False)
        # What another command needs, to find this store.
        self.options = [] if location == locations.usual_location() else ["--storage", self.label]
        # A server may have closed a connection since it was last used.
        self.engine_options = {"connect_args": CONNECT_ARGS[self.url.get_driver_name()], "pool_pre_ping": not self.path}
        self._cleanup = ExitStack()
        self._files: dict[Path, tuple[int, int] | None] = {}  # once it is being written: the database, and its logs
        if self.path:
            locations.check_file(self.path)
            stores_in_use.add(self.path.resolve())
            self.url = self.url.set(database=str(self._readable(self.path.resolve())))
        try:
            self.engine = sa.create_engine(self.url, **self.engine_options)
        except ImportError as error:
            raise InputError(
                f"--storage needs the driver {error.name}. "
                "Name no driver in the URL, and install evaltune's extra 'postgres'."
            ) from None
        self.configure(self.engine)
        self.exists = (not self.path or self.path.exists()) and self._has_our_format()

    @property
    def read_only(self) -> bool:
        if not self.path or not self.path.exists():
            return False
        is_marked = not self.path.stat().st_mode & 0o222  # which binds root too
        return is_marked or not all(os.access(place, os.W_OK) for place in (self.path, self.path.resolve().parent))

    def _readable(self, path: Path) -> Path:
        """Even to read, SQLite must make a file beside the database. Where it cannot, it gets a copy."""
        if not self.read_only or Path(f"{path}-shm").exists():
            return path
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="tune-"))
        for file in filter(Path.exists, (path, Path(f"{path}-wal"))):
            shutil.copyfile(file, Path(folder, file.name))
        return Path(folder, path.name)

    def configure(self, engine: sa.Engine) -> None:
        if self.path:
            # In WAL mode this is safe against corruption. A power cut can undo the last commits, which are replayed.
            sa.event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
            for event in ("do_connect", "begin"):
                sa.event.listen(engine, event, lambda *_: self.check_in_place())

    def check_in_place(self) -> None:
        """SQLite would go on writing to a file that was removed, and to the log of one that took its place."""
        for database in list(self._files)[:1]:
            if _identity(database) != self._files[database]:
                for log in list(self._files)[1:]:
                    if _identity(log) == self._files[log]:
                        log.unlink(missing_ok=True)
                raise RunError(
                    f"The store {self.label} was removed or replaced while the study ran, so the study is not in it. "
                    "Start it again."
                )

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

    def command(self, *words: str) -> str:
        """A `tune` command on this store, as it can be typed."""
        return system.joined(["tune", *words, *self.options])

    def refuse_if_read_only(self) -> None:
        if self.read_only:
            raise RunError(f"{self.label} is read-only. Make it and its folder writable, or choose another --storage.")

    def create(self) -> None:
        """Make the store ready for writing."""
        self.refuse_if_read_only()
        with self.explaining():
            retrying(self._create_tables)
        self.exists = True
        if self.path and not self._files:
            files = [Path(f"{self.url.database}{suffix}") for suffix in ("", "-wal", "-shm")]
            self._files = {file: _identity(file) for file in files}

    def _create_tables(self) -> None:
        with self.engine.begin() as connection:
            if self.path:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # lets the dashboard read while a study writes
            metadata.create_all(connection)
            if connection.scalar(sa.select(sa.func.max(formats.c.version))) != FORMAT_VERSION:
                connection.execute(formats.insert().values(version=FORMAT_VERSION))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the database's errors into messages, with no password in them."""
        try:
            yield
        except Exception as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, sa.exc.DBAPIError | sa.exc.PendingRollbackError):
                cause = cause.__cause__
            if isinstance(cause, sa.exc.PendingRollbackError):  # Optuna caught a lost connection, and went on
                raise locations.Unreachable(f"Lost the connection to {self.label}. The same command resumes.") from None
            if not isinstance(cause, sa.exc.DBAPIError) or isinstance(error, InputError | RunError):
                raise
            self.check_in_place()
            raise locations.explained(" ".join(str(cause.orig).split()), self.url, self.label) from None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        with self.explaining(), self.engine.begin() as connection:
            yield connection

    def names(self) -> list[str]:
        if not self.exists:
            return []
        with self.transaction() as connection:
            return sorted(connection.scalars(sa.select(studies.c.name)))

    def row(self, name: str) -> StudyRow:
        if self.exists and name.isprintable():
            with self.transaction() as connection:
                found = connection.execute(studies.select().where(studies.c.name == name)).first()
                if found:
                    return _upgraded(StudyRow(*found), connection)
        names = self.names()
        hint = suggestion(name, names) if names else f"Start one with: {self.command('start', 'puzzle-eval')}"
        raise InputError(f"There is no study {shown(name)} in {self.label}. {hint}")

    def documents(self, row: StudyRow, but: str = "") -> dict[str, str]:
        """A study's journal, without its log. Keys that are LIKE `but` may be left out."""
        if row.upgraded_journal is not None:
            return dict(row.upgraded_journal)
        with self.transaction() as connection:
            return _documents(row.name, connection, but)

    def document(self, name: str, key: Key[Document]) -> Document | None:
        with self.transaction() as connection:
            text = connection.scalar(
                sa.select(journal.c.document).where(journal.c.study == name, journal.c.key == key.name)
            )
        return None if text is None else key.kind.model_validate_json(text)

    def in_every_study(self, key: Key[Document]) -> dict[str, Document]:
        """By the name of each that has it."""
        if not self.exists:
            return {}
        with self.transaction() as connection:
            entries = connection.execute(
                sa.select(journal.c.study, journal.c.document).where(journal.c.key == key.name)
            )
            return {name: key.kind.model_validate_json(text) for name, text in entries}

    def forget(self, name: str, key: Key[Document]) -> None:
        self.refuse_if_read_only()
        with self.transaction() as connection:
            connection.execute(journal.delete().where(journal.c.study == name, journal.c.key == key.name))

    def close(self) -> None:
        """The last connection to close folds SQLite's log into the file, which can then be copied alone."""
        self.engine.dispose()
        self._cleanup.close()


def retrying(create_tables: Callable[[], Result]) -> Result:
    """Two processes that make the same tables at once get in each other's way, once."""
    for _ in range(4):
        try:
            return create_tables()
        except sa.exc.DBAPIError as error:
            if "already exists" not in str(error) and not isinstance(error, sa.exc.IntegrityError):
                raise
            time.sleep(0.2)
    return create_tables()
