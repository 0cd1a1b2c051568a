"""The studies that Optuna and its dashboard see.

Trials are copied from the journal after they finish, each in one transaction. So none is ever RUNNING, and after a
crash the copy goes on from the last one that it finds.
"""

import json
import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import optuna
import sqlalchemy as sa
from optuna.storages import RDBStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from params.errors import InputError
from tuning.store.database import Store, journal, retrying, studies

STAGE_MARK = "@"  # an earlier stage's Optuna study is called NAME@EFFORT
PLACE = "checkpoint"
UNIQUE_STUDY_NAMES = "CREATE UNIQUE INDEX IF NOT EXISTS ix_studies_study_name ON studies (study_name)"
RENAME_STUDY = sa.text("UPDATE studies SET study_name = :new WHERE study_name = :old")
PRUNE_COMPLETE_TRIALS = sa.text(
    "UPDATE trials SET state = 'PRUNED' "
    "WHERE state = 'COMPLETE' AND study_id IN (SELECT study_id FROM studies WHERE study_name = :name)"
)

# Optuna's verbosity, and the Alembic with which it opens a storage, are not a thread's own.
_globals = threading.RLock()


def _opened(url: str, store: Store) -> RDBStorage:
    """Tables of another Optuna's schema are refused before anything is added to them."""
    has_tables = sa.inspect(store.engine).has_table("alembic_version")
    storage = RDBStorage(url, dict(store.engine_options), skip_compatibility_check=True, skip_table_creation=has_tables)
    version = storage.get_current_version()
    if version == storage.get_head_version():
        return storage
    is_older = version in storage.get_all_versions()
    storage.engine.dispose()
    address = shlex.quote(f"sqlite:///{store.path}" if store.path else store.label)
    fix = f"optuna storage upgrade --storage {address}" if is_older else "pip install --upgrade optuna"
    raise InputError(
        f"{store.label} has the tables of {'an older' if is_older else 'a newer'} Optuna than {optuna.__version__}, "
        f"and was not changed. Run: {fix}"
    )


def optuna_storage(store: Store) -> RDBStorage:
    # Optuna runs the URL through str.format.
    url = store.url.render_as_string(hide_password=False).replace("{", "{{").replace("}", "}}")
    store.check_in_place()
    with _globals, store.explaining():
        storage = retrying(lambda: _opened(url, store))
    if store.path:
        storage.engine.dispose()
        store.configure(storage.engine)
        # Optuna makes this after its table, and never again. A kill between the two would let study names repeat.
        with store.transaction() as connection:
            connection.exec_driver_sql(UNIQUE_STUDY_NAMES)
    return storage


def optuna_names(storage: RDBStorage, name: str) -> list[str]:
    return [known for known in optuna.get_all_study_names(storage) if known.partition(STAGE_MARK)[0] == name]


def is_in_optuna(store: Store, name: str) -> bool:
    storage = optuna_storage(store)
    with store.explaining():
        taken = optuna_names(storage, name)
    storage.engine.dispose()
    return bool(taken)


def delete_study(store: Store, name: str) -> None:
    store.refuse_if_read_only()
    storage = optuna_storage(store)
    with store.explaining():
        for stage in optuna_names(storage, name):
            optuna.delete_study(study_name=stage, storage=storage)
    storage.engine.dispose()
    with store.transaction() as connection:
        connection.execute(journal.delete().where(journal.c.study == name))
        connection.execute(studies.delete().where(studies.c.name == name))


def rename_study(store: Store, old: str, new: str) -> None:
    """With its stages, and in the studies that started from it. Optuna has no call for this."""
    storage = optuna_storage(store)
    with store.explaining():
        stages = optuna_names(storage, old)
    storage.engine.dispose()
    with store.transaction() as connection:
        for stage in stages:
            connection.execute(RENAME_STUDY, {"old": stage, "new": new + stage.removeprefix(old)})
        connection.execute(journal.update().where(journal.c.study == old).values(study=new))
        for name, text in connection.execute(sa.select(studies.c.name, studies.c.settings)).all():
            settings = json.loads(text)  # these keys are the same in every format
            mentions = [key for key in ("origin", "after") if settings["choices"].get(key) == old]
            if name == old:
                settings["name"] = new
            elif mentions:
                settings["choices"] |= dict.fromkeys(mentions, new)
            else:
                continue
            changes = {"name": settings["name"], "settings": json.dumps(settings)}
            connection.execute(studies.update().where(studies.c.name == name).values(changes))


class Trials:
    """Optuna's side of the store. Each trial says which checkpoint of which stage it is."""

    def __init__(self, store: Store, minimise: bool) -> None:
        self._store = store
        self._storage = optuna_storage(store)
        self._direction = StudyDirection.MINIMIZE if minimise else StudyDirection.MAXIMIZE
        self._studies: dict[str, optuna.Study] = {}
        self._latest: dict[str, list[int]] = {}

    def study(self, name: str) -> optuna.Study:
        if name not in self._studies:
            if name not in optuna.get_all_study_names(self._storage):
                with quietly():
                    self._storage.create_new_study([self._direction], name)
            study = optuna.load_study(study_name=name, storage=self._storage)
            places = [trial.user_attrs.get(PLACE, []) for trial in study.get_trials(deepcopy=False)]
            self._studies[name] = study
            self._latest[name] = max(places, default=[])
        return self._studies[name]

    def lacks(self, name: str, stage: int, checkpoint: int) -> bool:
        self.study(name)
        return [stage, checkpoint] > self._latest[name]

    def add(self, name: str, stage: int, checkpoint: int, trial: FrozenTrial) -> None:
        trial.user_attrs[PLACE] = [stage, checkpoint]
        if trial.state == TrialState.COMPLETE:
            self.add_result(name, trial)
        else:
            self.study(name).add_trial(trial)
        self._latest[name] = [stage, checkpoint]

    def has_result(self, name: str) -> bool:
        return any(trial.user_attrs.get("result") for trial in self.study(name).get_trials(deepcopy=False))

    def add_result(self, name: str, trial: FrozenTrial) -> None:
        """It takes the place of any earlier one."""
        study = self.study(name)
        # Optuna has no call that changes a finished trial, and making the study anew could lose it to a kill.
        with self._store.transaction() as connection:
            connection.execute(PRUNE_COMPLETE_TRIALS, {"name": name})
        study.add_trial(trial)

    def close(self) -> None:
        self._storage.remove_session()
        self._storage.engine.dispose()


@contextmanager
def quietly() -> Iterator[None]:
    """Optuna announces every new study. Its verbosity is the user's own, so it is put back."""
    with _globals:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            yield
        finally:
            optuna.logging.set_verbosity(verbosity)
