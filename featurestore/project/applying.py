"""Carry out a project's steps. Each is one transaction, so an interrupted run can be repeated."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from featurestore.db.database import Database
from featurestore.db.driver import driver
from featurestore.db.locks import Lock
from featurestore.db.snapshots import require_current
from featurestore.errors import FeatureStoreError, InputError
from featurestore.features.groups import registry
from featurestore.project.changes import Change, Plan
from featurestore.project.entries import Entry, Project, blaming
from featurestore.project.options import parameters_of
from featurestore.project.planning import Planner
from featurestore.project.records import Record, follow_move, forget, written_with_result
from featurestore.project.state import Step
from featurestore.sources.loading import Progress

if TYPE_CHECKING:
    from featurestore.api import FeatureStore

# Given a step's title, a context manager for that step's progress callback.
type ProgressBars = Callable[[str], AbstractContextManager[Progress]]


def apply(
    store: FeatureStore,
    project: Project,
    prune: bool = False,
    progress: ProgressBars | None = None,
    report: Callable[[Change], None] | None = None,
) -> Plan:
    require_current(store.database)
    done = Plan()
    with _alone(store.database):
        planner = Planner(store, project, prune)
        planner.check_references()
        planner.check_owners()
        for entry in project.entries:
            if entry.python_group:
                store.python_groups[entry.name] = entry.python_group
        for step in planner.steps():
            change = step.change
            key = step.entry.key if step.entry else f"{change.section}.{change.name}"
            bar = progress(change.title) if progress else nullcontext()
            with blaming(project.file, key), bar as advance:
                result = _carry_out(store, project, step, advance)
            if change.section == "sources" and result and not result.loaded:
                change = replace(change, action="record", reasons=["the store has this content"])
            done.append(replace(change, result=result))
            if report:
                report(done[-1])
        follow_move(store.database, project)
        done.notes = planner.notes()
    return done


@contextmanager
def _alone(database: Database) -> Iterator[None]:
    """Wait for any other `apply`, which would otherwise make the same versions a second time."""
    with database.connect() as holder:
        try:
            holder.execution_options(isolation_level="READ COMMITTED")
            holder.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            holder.execute(select(func.pg_advisory_xact_lock(int(Lock.PROJECT), 0)))
            yield
        finally:
            with suppress(DBAPIError):  # If the connection is lost, so is the lock.
                holder.rollback()


def _carry_out(store: FeatureStore, project: Project, step: Step, progress: Progress | None) -> Any:
    if step.entry is None:
        return _remove(store, step)
    inputs = step.inputs | {"declared_in": project.uri}
    record = Record(project.name, step.entry, inputs)
    if step.entry.section == "groups":
        return _add_group(store, record)
    if step.change.action == "record":
        with store.database.begin() as connection:
            return record.write(connection, step.present.id)
    with written_with_result(store.database, record):
        if step.entry.section == "sources":
            return _load(store, step, record, progress)
        if step.change.action == "refresh":
            return _call(store.training_set(step.entry.name).refresh, step.entry, progress=progress)
        return _call(getattr(store, step.entry.method), step.entry, progress=progress)


def _call(method: Callable[..., Any], entry: Entry, **more: Any) -> Any:
    """Call a method with those of the entry's arguments that it takes."""
    takes = parameters_of(method)
    arguments = entry.arguments | {"name": entry.name} | more
    return method(**{key: value for key, value in arguments.items() if key in takes})


def _load(store: FeatureStore, step: Step, record: Record, progress: Progress | None) -> Any:
    entry, old = record.entry, step.present.name if step.present else None
    method = getattr(store, entry.method)
    result = _call(method, entry, replace=old, drop_missing=True, progress=progress)
    if isinstance(result, list):
        [result] = result
    if result.source.name != entry.name:
        raise FeatureStoreError(
            f"its content is already loaded, as {result.source.name}, and would count twice. "
            "Unload that source, or leave this one out"
        )
    if not result.loaded:
        with store.database.begin() as connection:
            record.write(connection, result.source.id)
    if old not in (None, entry.name):
        forget(store.database, "sources", old)
    return result


def _add_group(store: FeatureStore, record: Record) -> None:
    entry = record.entry
    with store.database.begin() as connection:
        if entry.python_group:
            registry.add_python_group(connection, entry.python_group)
        else:
            if file := entry.arguments.get("sql"):
                try:
                    statements = file.read_text("utf-8-sig")
                except UnicodeDecodeError:
                    raise InputError(file, None, "an SQL file must be saved as UTF-8") from None
                driver(connection).execute(statements, prepare=False)
            group = _call(registry.describe_sql_group, entry, connection=connection)
            registry.add_group(connection, group)
            store.python_groups.pop(entry.name, None)
        record.write(connection, None)


def _remove(store: FeatureStore, step: Step) -> None:
    section, name = step.change.section, step.change.name
    if step.present and section == "sources":
        store.unload(name)
    elif step.present and section == "groups":
        store.drop_group(name)
    elif step.present and section == "sets":
        store.drop_training_set(name, all_versions=True)
    elif step.present:
        store.drop_model(name, all_versions=True)
    forget(store.database, section, name)
