"""The studies that Optuna and its dashboard see.

Trials are copied from the journal after they finish, each in one transaction. So none is ever RUNNING, and after a
crash the copy just goes on from the number of trials it finds.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import optuna
from optuna.storages import RDBStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from tuning.store.database import Store, journal, retrying, studies, tune_sqlite

optuna.logging.set_verbosity(optuna.logging.ERROR)

STAGE_MARK = "@"  # an earlier stage's Optuna study is called NAME@EFFORT
UNIQUE_STUDY_NAMES = "CREATE UNIQUE INDEX IF NOT EXISTS ix_studies_study_name ON studies (study_name)"


def optuna_storage(store: Store) -> RDBStorage:
    # Optuna runs the URL through str.format.
    url = store.url.render_as_string(hide_password=False).replace("{", "{{").replace("}", "}}")
    with store.explaining():
        storage = retrying(lambda: RDBStorage(url, engine_kwargs={"connect_args": store.connect_args}))
    if store.path:
        storage.engine.dispose()
        tune_sqlite(storage.engine)
        # Optuna makes this after its table, and never again. A kill between the two would let study names repeat.
        with store.transaction() as connection:
            connection.exec_driver_sql(UNIQUE_STUDY_NAMES)
    return storage


def stages_of(storage: RDBStorage, name: str) -> list[str]:
    return [known for known in optuna.get_all_study_names(storage) if known.partition(STAGE_MARK)[0] == name]


def delete_study(store: Store, name: str) -> None:
    storage = optuna_storage(store)
    with store.explaining():
        for stage in stages_of(storage, name):
            optuna.delete_study(study_name=stage, storage=storage)
    storage.engine.dispose()
    with store.transaction() as connection:
        connection.execute(journal.delete().where(journal.c.study == name))
        connection.execute(studies.delete().where(studies.c.name == name))


class TrialWriter:
    """Writes on a thread of its own, so that the cores play on meanwhile."""

    def __init__(self, store: Store, minimise: bool) -> None:
        self._store, self.storage = store, optuna_storage(store)
        self._direction = StudyDirection.MINIMIZE if minimise else StudyDirection.MAXIMIZE
        self._thread = ThreadPoolExecutor(1)
        self._pending: list[Future[None]] = []
        self._stored: dict[str, int] = {}
        self._closing = False

    def study(self, name: str) -> optuna.Study:
        with self._store.explaining():
            return optuna.create_study(
                storage=self.storage, study_name=name, direction=self._direction, load_if_exists=True
            )

    def add(self, name: str, first_number: int, trials: Sequence[FrozenTrial]) -> None:
        self.wait(allowed=2)
        self._pending.append(self._thread.submit(self._write, name, first_number, trials))

    def _write(self, name: str, first_number: int, trials: Sequence[FrozenTrial]) -> None:
        with self._store.explaining():
            study_id = self.storage.get_study_id_from_name(name)
            if name not in self._stored:
                self._stored[name] = self.storage.get_n_trials(study_id)
            for number, trial in enumerate(trials, first_number):
                if number == self._stored[name] and not self._closing:
                    self.storage.create_new_trial(study_id, template_trial=trial)
                    self._stored[name] += 1

    def wait(self, allowed: int = 0) -> None:
        while len(self._pending) > allowed:
            self._pending.pop(0).result()

    def close(self) -> None:
        self._closing = True
        self._thread.shutdown(cancel_futures=True)
        self.storage.remove_session()
        self.storage.engine.dispose()
