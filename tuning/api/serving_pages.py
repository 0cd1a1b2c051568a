"""`tuning.dashboard`: each study's report as it stands, in front of optuna-dashboard."""

import io
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

import bottle
import optuna_dashboard

from params.errors import InputError, RunError, TuneError, shown
from tuning.api.arguments import PathLike, checking_numbers, opened_store
from tuning.api.managing import delete, rename
from tuning.display.page import TEMPLATES, league_page, report_page, studies_page, verdict_bar
from tuning.display.progress import warn
from tuning.mirror.trials import show_if_missing
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.store.leagues import league_rows
from tuning.store.trials import STAGE_MARK, optuna_storage

BAR_SCRIPT = b'<script defer src="/evaltune/bar.js"></script></head>'


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class Site:
    """A WSGI application. What it does not answer itself goes to optuna-dashboard."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._trials = optuna_storage(store)
        self._optuna = optuna_dashboard.wsgi(self._trials)
        self._own = app = bottle.Bottle()
        app.install(_explaining_errors)
        app.get("/", callback=lambda: studies_page(self._studies(store.names()), store))
        app.get("/study", callback=self._report)
        app.get("/league", callback=self._league)
        app.get("/evaltune/bar", callback=self._bar)
        app.get("/evaltune/bar.js", callback=lambda: bottle.static_file("bar.js", TEMPLATES))
        app.get("/dashboard<:re:.*>", callback=self._optunas_page)
        app.post("/api/studies/<number:int>/rename<:re:/?>", callback=self._rename)
        app.delete("/api/studies/<number:int><:re:/?>", callback=self._delete)

    def __call__(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        app = self._own if self._answers(request) else self._optuna
        return app(request, start_response)

    def _answers(self, request: WSGIEnvironment) -> bool:
        try:
            _, arguments = self._own.match(request)
        except bottle.HTTPError:
            return False
        return "number" not in arguments or self._is_ours(arguments["number"])

    def _name(self, number: int) -> str:
        """Of one of Optuna's studies; empty if there is none."""
        with suppress(KeyError):
            return self._trials.get_study_name_from_id(number)
        return ""

    def _is_ours(self, number: int) -> bool:
        return self._name(number).partition(STAGE_MARK)[0] in self._store.names()

    def _studies(self, names: Iterable[str]) -> list[StoredStudy]:
        """Those under way first, and then the newest."""
        studies = [StoredStudy.read(self._store, name) for name in names]
        return sorted(studies, key=lambda each: (each.state == "running", str(each.settings.created)), reverse=True)

    def _report(self) -> str:
        name = bottle.request.query.getunicode("name", "")
        study = StoredStudy.read(self._store, name, whole=True)
        links = [("All studies", "/")]
        with suppress(KeyError):
            number = self._trials.get_study_id_from_name(name)
            links.append(("Its trials in optuna-dashboard", f"/dashboard/studies/{number}"))
        return report_page(study, self._store, links)

    def _league(self) -> str:
        name = bottle.request.query.getunicode("name", "")
        if not (row := league_rows(self._store).get(name)):
            raise InputError(f"There is no league {shown(name)} in {self._store.label}.")
        return league_page(row)

    def _bar(self) -> str:
        number = bottle.request.query.get("id", type=int)
        wanted = None if number is None else self._name(number).partition(STAGE_MARK)[0]
        return verdict_bar(self._studies(name for name in self._store.names() if wanted in (None, name)))

    def _from_optuna(self, path: str) -> tuple[dict[str, str], bytes]:
        """The headers and the body of one of its pages."""
        request = {"REQUEST_METHOD": "GET", "PATH_INFO": path, "wsgi.input": io.BytesIO(), "wsgi.errors": io.StringIO()}
        headers: dict[str, str] = {}
        body = b"".join(self._optuna(request, lambda _, given, *__: headers.update(given)))
        return headers, body

    def _optunas_page(self) -> bottle.HTTPResponse:
        headers, page = self._from_optuna("/dashboard")
        kept = {name: value for name, value in headers.items() if name in ("Content-Type", "Content-Security-Policy")}
        return bottle.HTTPResponse(page.replace(b"</head>", BAR_SCRIPT), headers=kept)

    def _whole_study(self, number: int) -> str:
        name, is_stage, _ = self._name(number).partition(STAGE_MARK)
        if is_stage:
            raise TuneError(f"This is a stage of the study '{name}'. Rename or delete that one.")
        return name

    def _rename(self, number: int) -> bottle.HTTPResponse:
        name = str((bottle.request.json or {}).get("study_name", ""))
        rename(self._whole_study(number), name, storage=self._store.location)
        listed = json.loads(self._from_optuna("/api/studies")[1])["study_summaries"]
        return _json(next(each for each in listed if each["study_id"] == number), 201)

    def _delete(self, number: int) -> bottle.HTTPResponse:
        delete(self._whole_study(number), storage=self._store.location)
        return bottle.HTTPResponse(status=204)


def _json(document: object, status: int) -> bottle.HTTPResponse:
    return bottle.HTTPResponse(json.dumps(document), status, {"Content-Type": "application/json"})


def _explaining_errors(view: Callable[..., object]) -> Callable[..., object]:
    def explained(**arguments: object) -> object:
        try:
            return view(**arguments)
        except TuneError as error:
            return _json({"reason": str(error)}, 400)

    return explained


@checking_numbers
def dashboard(*, port: int = 8080, host: str = "127.0.0.1", storage: PathLike | None = None) -> None:
    """Serve the store's studies and optuna-dashboard, until it is interrupted."""
    with opened_store(storage) as store:
        site = Site(store)
        if not store.exists:
            warn(f"There are no studies in {store.label} yet. They will show as they start.")
            store.create()
        for name in store.names():
            show_if_missing(store, name)
        try:
            server = make_server(host, port, site, _Server, _QuietHandler)
        except OSError as error:
            raise RunError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
        with server:
            warn(f"The dashboard is at http://{host}:{port}/. Ctrl-C ends it.")
            server.serve_forever()
