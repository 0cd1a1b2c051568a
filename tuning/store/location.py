"""From `--storage` to a database's URL, and from a database's complaints to what the user can do about them."""

import os
import re
from pathlib import Path

import sqlalchemy as sa

from params.errors import InputError, RunError, shown, suggestion

SQLITE_HEADER = b"SQLite format 3\0"
FORMS = "Write postgresql://user:password@host:port/database, or the path of a file."
DEFAULT_STORAGE = "studies.db"
# The forms that libpq and ODBC take, and a URL that has lost its beginning.
KEYWORDS = re.compile(r"(?i)(^|[\s;?&])(host|hostaddr|server|port|user|dbname|database|service|\w*password|pwd)\s*=")
BARE_LOGIN = re.compile(r"[^\s/\\:]+:[^\\]*@")
BACKENDS = ("sqlite", "postgresql", "postgres")
MISTAKES = {  # in PostgreSQL's words and in ours
    "authentication failed|no password supplied|role .* does not exist": "Correct the user name or the password",
    "database .* does not exist": "Correct the database's name, or make it with createdb",
    "permission denied|no schema has been selected": "Have the database's owner run: GRANT ALL ON SCHEMA public TO you",
    "resolve host|translate host name": "Correct the host's name",
    "invalid (connection option|.* value)": "Correct what follows the '?' in the URL",
}
FAILURES = {
    "is full|No space|disk I/O": "The disk may be full. Free some space",
    "readonly|read-only|unable to open": "It or its folder may be read-only. Make both writable",
    "refused|timeout expired|server running": "No server answers there. Start it, or correct the host and port",
    "": "Check that it is reachable and that no other program holds it",
}
OUTAGE = re.compile("(?i)connection|network error|timed out|shutting down|starting up|recovery mode")


class Locked(RunError):
    """Another process is in the middle of writing the store."""


class Unreachable(RunError):
    """The server is away, and may come back."""


def usual_location() -> str:
    """Where a command with no --storage looks."""
    return os.environ.get("TUNE_STORAGE") or DEFAULT_STORAGE


def label(url: sa.URL) -> str:
    """The location with no password, as --storage takes it."""
    if url.get_backend_name() == "sqlite":
        return str(Path(url.database or ""))
    query = {key: value for key, value in url.query.items() if not re.search("(?i)pass|pwd|secret", key)}
    return sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, query).render_as_string()


def parsed(location: str) -> sa.URL:
    location = location.strip()
    if not location:
        raise InputError(f"--storage is empty. {FORMS}")
    if "://" not in location:
        if scheme := re.match(r"(sqlite|postgres(ql)?)(\+\w+)?(:|//)", location, re.IGNORECASE):
            raise InputError(f"--storage starts like a URL, but '://' does not follow {scheme[1]}. {FORMS}")
        if (KEYWORDS.search(location) or BARE_LOGIN.match(location)) and not os.path.isfile(location):
            raise InputError(f"--storage looks like a database's connection string, but is no URL. {FORMS}")
        return sa.URL.create("sqlite", database=os.path.expanduser(location))
    try:
        url = sa.make_url(location)
    except ValueError:
        raise InputError(
            f"--storage: its port is not a number, or its password has a character that needs a %XX code. {FORMS}"
        ) from None
    except sa.exc.ArgumentError:
        raise InputError(f"--storage is not a valid URL. {FORMS}") from None
    backend, _, driver = url.drivername.lower().partition("+")
    if backend not in BACKENDS:
        raise InputError(f"--storage: {shown(backend)} is not supported. {suggestion(backend, BACKENDS[:2])}")
    if driver not in (("", "pysqlite") if backend == "sqlite" else ("", "psycopg", "psycopg2", "pg8000")):
        raise InputError(f"--storage: the driver {shown(driver)} is not supported. Leave '+{driver}' out.")
    if any(KEYWORDS.search(str(part)) for part in (url.username, url.host, url.database, *url.query.values())):
        raise InputError(f"--storage mixes a URL with keyword=value settings. {FORMS}")
    if backend == "sqlite":
        if url.host or not url.database:
            raise InputError("--storage: an SQLite URL has three slashes and then a file, as in sqlite:///studies.db.")
        return url.set(drivername="sqlite")
    if "@" in (url.host or "") + (url.database or ""):
        raise InputError("--storage has more than one '@'. In a password, write it as %40.")
    if not 0 < (url.port or 1) < 65536:
        raise InputError(f"--storage: there is no port {url.port}. PostgreSQL's usual one is 5432.")
    return url.set(drivername=f"postgresql+{driver or 'psycopg'}")


def check_file(path: Path) -> None:
    try:
        if path.is_dir() or not path.parent.is_dir() or path.name == ":memory:":
            raise InputError(f"--storage {path} cannot be a database. Name a file in a folder that exists.")
        # Not opened while SQLite has it: closing any descriptor of a file drops all this process's locks on it.
        if path.exists() and not Path(f"{path}-shm").exists():
            with path.open("rb") as file:
                if file.read(len(SQLITE_HEADER)) not in (b"", SQLITE_HEADER):
                    raise InputError(f"{path} is not a database. Point --storage at a studies.db, or at a new file.")
    except OSError as error:
        raise InputError(f"--storage {path}: {error.strerror}. Check the path.") from None


def explained(reason: str, url: sa.URL, label: str) -> InputError | RunError:
    secrets = [url.password, *(value for key, value in url.query.items() if "password" in key.lower())]
    for secret in filter(None, secrets):
        reason = reason.replace(str(secret), "***")
    if re.search("not a database|malformed", reason):
        return InputError(f"{label} is damaged or not a database ({reason}). Point --storage at another file.")
    if fix := next((fix for pattern, fix in MISTAKES.items() if re.search(pattern, reason)), None):
        return RunError(f"Cannot use {label}: {reason}. {fix}.")
    fix = next(fix for pattern, fix in FAILURES.items() if re.search(pattern, reason))
    kind = Locked if "database is locked" in reason else Unreachable if OUTAGE.search(reason) else RunError
    return kind(f"Cannot use {label}: {reason}. {fix}; what was stored is safe, and the same command resumes.")
