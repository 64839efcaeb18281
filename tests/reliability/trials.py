"""Commands to strike, and what must hold afterwards."""

import hashlib
import random
import re
import shutil
from typing import NamedTuple

import psycopg

from featurestore import FeatureStore
from featurestore.db.schema.state import SCHEMAS
from tests.reliability.faults import FAULTS, Strike, run_command
from tests.support import stores
from tests.support.corpora import write
from tests.support.databases import run

OPERATIONS = ("load", "unload", "materialize", "export", "upgrade", "replace", "promote", "apply")
_STATUSES = {"kill the client": (0, -9), "Ctrl-C": (0, 130, -2)}
_OUTDATE = """
CREATE OR REPLACE FUNCTION engine.definitions_checksum() RETURNS text RETURN 'older';
COMMENT ON TABLE store.sources IS 'Older.';
DELETE FROM store.feature_columns WHERE group_name = 'pattern'
"""
_OBJECTS = """
SELECT relnamespace::regnamespace::text, relname, relkind::text, obj_description(oid, 'pg_class')
FROM pg_class WHERE relnamespace::regnamespace::text = ANY(%(schemas)s)
UNION ALL
SELECT pronamespace::regnamespace::text, proname, 'f', md5(pg_get_function_sqlbody(oid))
FROM pg_proc WHERE pronamespace::regnamespace::text = ANY(%(schemas)s)
"""
_VALUES = (
    "SELECT name, retired_at IS NULL, checksum, row_counts FROM store.sources ORDER BY 1, 2",
    "SELECT name, version, undone_at IS NULL FROM store.promotions ORDER BY id",
    "SELECT c.* FROM engine.production, features.classify(name || '@production', 'bat', 'bog') c",
    "SELECT * FROM features.pair('bat', 'bog')",
    "SELECT * FROM features.sparse('cat', 'dog') ORDER BY 1",
)
_SET_VALUES = (
    "SELECT md5(string_agg(s::text, '' ORDER BY row_id)) FROM training.s AS s",
    "SELECT count(*), sum(hashtext(s::text)) FROM training.s_sparse AS s",
)
_PROJECT = """
[sources.more]
kind = "frequencies"
paths = "more.txt"
[sets.s]
pairs = "pairs.tsv"
[models.s]
kind = "linear"
ablation = "none"
"""


class Command(NamedTuple):
    arguments: tuple
    template: str = "loaded"


class Outcome(NamedTuple):
    operation: str
    command: Command
    strike: Strike
    struck: bool
    state: str  # before, after or between
    problems: list[str]


class Trials:
    def __init__(self, rig):
        self.rig, self.url, self.out = rig, rig.url("trial"), rig.folder / "out"
        self._known = {}
        folder, admin = rig.folder / "in", rig.url("postgres")
        run(admin, "CREATE DATABASE loaded")
        stores.load_everything(rig.url("loaded"), folder)
        run(admin, "CREATE DATABASE unneeded TEMPLATE loaded")
        with FeatureStore(rig.url("loaded")) as store:
            made = store.materialize("s", stores.labelled_pairs(600))
            # This also imports what the forked commands need.
            for suffix in ("parquet", "npz"):
                made.export(folder / f"s.{suffix}")
        run(admin, "CREATE DATABASE outdated TEMPLATE loaded")
        run(rig.url("outdated"), _OUTDATE)
        run(admin, "CREATE DATABASE serving TEMPLATE loaded")
        with FeatureStore(rig.url("serving")) as store:
            store.create_snapshot("before")
            for without in (None, "lexical"):
                store.train("s", kind="linear", name="live", ablation="none", without=without)
            store.promote("live_v1")
        pairs = stores.write_pairs(folder, "pairs.tsv", stores.labelled_pairs(700, seed=1))
        loads = [
            ("corpus", write(folder, "more.conllu", stores.corpus(1, 2000))),
            ("frequencies", write(folder, "more.txt", stores.counts(1))),
            ("ppdb", write(folder, "more.ppdb", stores.rules(1, 2000))),
            ("translations", write(folder, "en-nl.txt", stores.dictionary(1))),
        ]
        files = [self.out / f"s.{suffix}" for suffix in ("parquet", "csv", "npz", "svm")]
        self.commands = {
            "load": [Command(("load", *load)) for load in loads],
            "unload": [Command(("unload", name)) for name in ("corpus", "rules", "german")],
            "materialize": [Command(("materialize", "s", pairs))],
            "export": [Command(("export", "--overwrite", "s", file)) for file in files],
            "upgrade": [Command(("db", "upgrade"), start) for start in ("outdated", "template0")],
            # The old source is deleted in one store, and retired in the other.
            "replace": [
                Command(("load", *load, "--replace", name), start)
                for load, name in zip(loads, ("corpus", "counts", "rules"), strict=False)
                for start in ("unneeded", "serving")
            ],
            "promote": [
                Command(("models", "promote", *words), "serving")
                for words in (["live_v2"], ["live", "--undo"])
            ],
            "apply": [Command(("apply", write(folder, "featurestore.toml", _PROJECT)))],
        }

    def run(self, number, seed):
        """Every 40 trials in a row put each fault to each operation."""
        rng = random.Random(f"{seed} {number}")
        operation, fault = OPERATIONS[number % 8], FAULTS[number // 8 % 5]
        command = rng.choice(self.commands[operation])
        before, after, usual = self._undisturbed(command)
        strike = Strike(fault, rng.randint(1, usual.steps), rng.choice([0, rng.uniform(0, 0.01)]))
        self._reset(command)
        ending = self._run(command, strike)
        self.rig.recover(fault)
        problems = list(_faults_of(ending, fault, usual.errors))
        problems += [f"a session stayed: {query}" for query in self._lingering()]
        found = self._state()
        state = "before" if found == before else "after" if found == after else "between"
        # Each step of apply is a transaction of its own.
        unfinished = state == "before" or (state == "between" and operation == "apply")
        if (state == "between" and not unfinished) or (unfinished and ending.status == 0):
            problems.append(f"the status was {ending.status}, and the state is {state}")
        if unfinished and ((again := self._run(command)).status or self._state() != after):
            problems.append(f"the same command did not succeed: {again.errors}")
        problems += [f"{name} is left" for name in self._leftovers()]
        return Outcome(operation, command, strike, ending.struck, state, problems)

    def _undisturbed(self, command):
        if command not in self._known:
            self._reset(command)
            before, ending, after = self._state(), self._run(command), self._state()
            assert ending.status == 0, ending.errors
            assert before != after
            self._known[command] = before, after, ending
        return self._known[command]

    def _run(self, command, strike=None):
        return run_command(self.rig, ("--db", self.url, *command.arguments), strike)

    def _reset(self, command):
        with psycopg.connect(self.rig.url("postgres"), autocommit=True) as admin:
            admin.execute("DROP DATABASE IF EXISTS trial WITH (FORCE)")
            admin.execute(f"CREATE DATABASE trial TEMPLATE {command.template} STRATEGY file_copy")
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        if command.arguments[0] == "export":
            command.arguments[-1].write_text("An earlier export.")

    def _lingering(self):
        """The command's sessions, and so its locks, must end by themselves."""
        others = "SELECT query FROM pg_stat_activity WHERE datname = 'trial'"
        with psycopg.connect(self.rig.url("postgres"), autocommit=True) as admin:
            for _ in range(1000):
                if not (sessions := admin.execute(others).fetchall()):
                    break
                admin.execute("SELECT pg_sleep(0.02)")
        return sessions

    def _state(self):
        """All that users can see, without the ids that a failed attempt uses up."""
        files = {
            file.name: hashlib.sha256(file.read_bytes()).digest() for file in self.out.glob("s.*")
        }
        with psycopg.connect(self.url) as connection:
            found = connection.execute(_OBJECTS, {"schemas": list(SCHEMAS)}).fetchall()
            objects = sorted(
                (schema, re.sub(r"set_\d+", "set", name), kind, about or "")
                for schema, name, kind, about in found
                if not name.startswith("build_")
            )
            tables = [name for schema, name, kind, _ in objects if (schema, kind) == ("store", "r")]
            queries = [f"SELECT count(*) FROM store.{table}" for table in tables]
            if "sources" in tables:
                queries += _VALUES
            if any(schema == "training" for schema, *_ in objects):
                queries += _SET_VALUES
            return files, objects, [connection.execute(query).fetchall() for query in queries]

    def _leftovers(self):
        builds = run(self.url, "SELECT tablename FROM pg_tables WHERE tablename ~ '^build_'")
        return [*builds, *set(self.out.iterdir()) - set(self.out.glob("s.*"))]


def _faults_of(ending, fault, usual_notes):
    if ending.status not in _STATUSES.get(fault, (0, 1)):
        yield "it hung" if ending.status is None else f"its status was {ending.status}"
    expected = r"Error: (?!featurestore did not expect)[^\n]+\n" if ending.status == 1 else ""
    # A command of several steps may have printed only some of its notes.
    usual = usual_notes.splitlines(keepends=True)
    unusual = [line for line in ending.errors.splitlines(keepends=True) if line not in usual]
    if not re.fullmatch(expected, "".join(unusual)):
        yield f"it printed: {ending.errors}"
    if ending.survivors:
        yield f"processes stayed: {ending.survivors}"
