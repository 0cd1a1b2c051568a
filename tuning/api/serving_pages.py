"""`tuning.dashboard`: each study's report as it stands, in front of optuna-dashboard."""

import threading
from collections.abc import Callable, Iterable
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

import bottle
import optuna_dashboard

from params.errors import InputError, RunError, TuneError, shown
from tuning.api.arguments import PathLike, checking_numbers, opened_store
from tuning.display.optuna_view import sync_if_behind
from tuning.display.page import error_page, league_page, report_page, studies_page
from tuning.display.progress import warn
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.store.leagues import league_rows
from tuning.store.optuna_studies import optuna_storage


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
        self._syncing = threading.Lock()
        self._pages = {"/": self._list, "/study": self._report, "/league": self._league, "/trials": self._to_trials}
        self._own = bottle.Bottle()
        for path, page in self._pages.items():
            self._own.get(path, callback=page, apply=_explaining_errors)

    def __call__(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if request["PATH_INFO"] in self._pages:
            return self._own(request, start_response)
        # A new one each time. It remembers a study by its number, which SQLite gives to another after a delete.
        optunas = optuna_dashboard.wsgi(self._trials)
        if request["REQUEST_METHOD"] != "DELETE":
            return optunas(request, start_response)
        # Its own page calls a delete failed if the answer has no JSON, and its server sends none.
        statuses: list[str] = []
        answer = b"".join(optunas(request, lambda status, *_: statuses.append(status)))
        start_response(statuses[0] if answer else "200 OK", [("Content-Type", "application/json")])
        return [answer or b"{}"]

    def _list(self) -> str:
        """Those under way first, and then the newest."""
        studies = [StoredStudy.read(self._store, name) for name in self._store.names()]
        studies.sort(key=lambda each: (each.state == "running", str(each.settings.created)), reverse=True)
        return studies_page(studies, self._store)

    def _report(self) -> str:
        return report_page(StoredStudy.read(self._store, _asked_name(), whole=True), self._store, is_served=True)

    def _league(self) -> str:
        if not (row := league_rows(self._store).get(_asked_name())):
            raise InputError(f"There is no league {shown(_asked_name())} in {self._store.label}.")
        return league_page(row)

    def _to_trials(self) -> bottle.HTTPResponse:
        with self._syncing:
            sync_if_behind(self._store, _asked_name())
        try:
            number = self._trials.get_study_id_from_name(_asked_name())
        except KeyError:
            raise InputError(f"The study {shown(_asked_name())} has no trials in {self._store.label}.") from None
        return bottle.HTTPResponse(status=303, headers={"Location": f"/dashboard/studies/{number}"})


def _asked_name() -> str:
    return str(bottle.request.query.getunicode("name", ""))


def _explaining_errors(page: Callable[[], object]) -> Callable[[], object]:
    def explained() -> object:
        try:
            return page()
        except TuneError as error:
            return bottle.HTTPResponse(error_page(str(error)), 404 if isinstance(error, InputError) else 503)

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
            sync_if_behind(store, name)
        try:
            server = make_server(host, port, site, _Server, _QuietHandler)
        except OSError as error:
            raise RunError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None
        with server:
            warn(f"The dashboard is at http://{host}:{port}/. Ctrl-C ends it.")
            server.serve_forever()
