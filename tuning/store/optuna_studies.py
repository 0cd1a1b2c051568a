"""Optuna's studies in the store, through its public API. They are only a view, but their Notes are the user's."""

import json
import shlex
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import optuna
import sqlalchemy as sa
from optuna.storages import RDBStorage
from optuna.study import StudyDirection

from params.errors import InputError
from tuning.store.database import Store, journal, retrying, studies

# No study of evaltune has an @ in its name, so Optuna's NAME@... all belong to NAME.
EARLIER = "@(earlier release)"
REMARKS = "@(remarks)"  # holds the Note while its study is made anew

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
    return storage


@contextmanager
def opened_optuna(store: Store) -> Iterator[RDBStorage]:
    storage = optuna_storage(store)
    try:
        with store.explaining():
            yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()


def _names(storage: RDBStorage, name: str) -> list[str]:
    return [known for known in optuna.get_all_study_names(storage) if known.partition("@")[0] == name]


def is_in_optuna(store: Store, name: str) -> bool:
    with opened_optuna(store) as storage:
        return bool(_names(storage, name))


def loaded(storage: RDBStorage, name: str) -> optuna.Study | None:
    try:
        return optuna.load_study(study_name=name, storage=storage)
    except KeyError:
        return None


def created(storage: RDBStorage, name: str, minimise: bool) -> optuna.Study:
    """Unless it is there."""
    direction = StudyDirection.MINIMIZE if minimise else StudyDirection.MAXIMIZE
    with quietly():
        return optuna.create_study(storage=storage, study_name=name, direction=direction, load_if_exists=True)


def _delete(storage: RDBStorage, name: str) -> None:
    with suppress(KeyError):
        optuna.delete_study(study_name=name, storage=storage)


def _remarks(storage: RDBStorage, name: str) -> list[str]:
    """Its Note, and those of its trials."""
    study = loaded(storage, name)
    if not study:
        return []
    number = storage.get_study_id_from_name(name)
    attributes_without_note = 1 if study.metric_names else 0
    if len(storage.get_study_system_attrs(number)) <= attributes_without_note:
        return []
    from optuna_dashboard import get_note

    found = [get_note(study)]
    for trial in study.get_trials(deepcopy=False):
        trial_id = storage.get_trial_id_from_study_id_trial_number(number, trial.number)
        if note := get_note(optuna.Trial(study, trial_id)):
            found.append(f"On a trial with {json.dumps(trial.params)}:\n\n{note}")
    return list(filter(None, found))


def _add_remarks(study: optuna.Study, remarks: list[str]) -> None:
    if not remarks:
        return
    from optuna_dashboard import get_note, save_note

    note = get_note(study)
    for remark in remarks:
        if remark not in note:
            note = f"{note}\n\n{remark}" if note else remark
    save_note(study, note)


def move(storage: RDBStorage, old: str, new: str) -> None:
    """Optuna cannot rename a study. In a copy, the Notes of trials belong to no trial."""
    _delete(storage, new)  # what a kill may have left
    with quietly():
        optuna.copy_study(from_study_name=old, from_storage=storage, to_storage=storage, to_study_name=new)
    _add_remarks(optuna.load_study(study_name=new, storage=storage), _remarks(storage, old))
    _delete(storage, old)


def emptied(storage: RDBStorage, name: str, minimise: bool, value_name: str) -> optuna.Study:
    """The study made anew, since no finished trial can be changed. Its Notes and attributes survive a kill at any time.

    It gets a higher number than it had, because optuna-dashboard remembers trials by that number.
    """

    def hand_over(old: str, new: optuna.Study) -> None:
        if study := loaded(storage, old):
            _add_remarks(new, _remarks(storage, old))
            for key, value in study.user_attrs.items():
                new.set_user_attr(key, value)
            _delete(storage, old)

    if loaded(storage, name):
        hand_over(name, created(storage, name + REMARKS, minimise))
    study = created(storage, name, minimise)
    hand_over(name + REMARKS, study)
    with quietly(), warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        study.set_metric_names([value_name])
    return study


def delete_study(store: Store, name: str) -> None:
    store.refuse_if_read_only()
    with opened_optuna(store) as storage:
        for each in _names(storage, name):
            _delete(storage, each)
    with store.transaction() as connection:
        connection.execute(journal.delete().where(journal.c.study == name))
        connection.execute(studies.delete().where(studies.c.name == name))


def rename_study(store: Store, old: str, new: str) -> None:
    """Also in the studies that started from it."""
    with opened_optuna(store) as storage:
        for each in _names(storage, old):
            move(storage, each, new + each.removeprefix(old))
    with store.transaction() as connection:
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
