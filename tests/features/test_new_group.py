"""A new built-in group is one SQL file and one TOML file."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from featurestore.installation import SCHEMA_ROOT

TOML = """
position = 99
version = 1
reads = []
description = "How the sides end."

[columns]
toy_rhymes = ["smallint", "1 if the sides end in the same two letters."]
toy_longer = ["integer", "Characters in x, less characters in y."]
"""
# Its outputs are in another order than the TOML file's.
SQL = """
CREATE OR REPLACE FUNCTION features.toy(
    x text, y text, tags_x text DEFAULT NULL, tags_y text DEFAULT NULL
)
RETURNS TABLE ({{ generate.declare("toy") }}) LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT {{ generate.select("toy") }}
    FROM (
        SELECT
            length(p.x) - length(p.y) AS toy_longer,
            engine.indicator(right(p.x, 2) = right(p.y, 2)) AS toy_rhymes
        FROM engine.normal_pair(x, y, tags_x, tags_y) AS p
    ) AS toy;
END;
{{ generate.comment_on_group("toy") }};
"""
PROGRAM = """
import json, sys
from sqlalchemy import select
from featurestore import FeatureStore
from featurestore.features import functions
from tests.support.stores import rhymes

pair, names = ("wombat", "Cat"), ["toy_rhymes", "toy_longer"]
train, val, test = rhymes()
with FeatureStore(sys.argv[1]) as store:
    store.materialize("toys", train, val=val, test=test, groups="toy")
    store.materialize("words", train, val=val, test=test, groups="lexical")
    linear = store.train("toys", kind="linear", ablation="none")
    store.train("words", without="embedding", ablation="none")
    with store.session() as session:
        orm = list(session.execute(select(functions.group("toy", *pair))).one())
    fetch = store.database.fetch
    print(json.dumps({
        "catalog": store.catalog("toy")["name"].tolist(),
        "values": [
            fetch("SELECT * FROM features.toy(%s, %s)", pair)[0],
            store.features([pair], groups="toy")[names].values.tolist()[0],
            store.features([pair] * 100, groups="toy")[names].values.tolist()[-1],
            orm,
        ],
        "set": fetch("SELECT x, y, toy_longer FROM training.toys"),
        "ensemble": fetch(
            "SELECT jsonb_array_elements(groups) ->> 'name' FROM store.models WHERE name = 'words'"
        ),
        "classify": dict(
            fetch("SELECT label, probability FROM features.classify('toys', %s, %s)", pair)
        ),
        "predict": json.loads(linear.predict([pair]).to_json(orient="records"))[0],
    }))
"""


def test_two_files_add_a_group_everywhere(url, tmp_path):
    for folder in ("featurestore", "migrations", "tests"):
        (tmp_path / folder).symlink_to(SCHEMA_ROOT / folder)
    shutil.copytree(SCHEMA_ROOT / "sql", tmp_path / "sql")
    (tmp_path / "sql" / "groups" / "toy.toml").write_text(TOML)
    (tmp_path / "sql" / "groups" / "toy.sql").write_text(SQL)
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM, url],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)
    assert seen["catalog"] == ["toy_rhymes", "toy_longer"]
    assert seen["values"] == [[1, 3]] * 4
    assert seen["set"]
    assert all(longer == len(x) - len(y) for x, y, longer in seen["set"])
    assert ["toy"] in seen["ensemble"]
    likeliest = max(seen["classify"], key=seen["classify"].get)
    assert seen["predict"]["predicted"] == likeliest
    assert seen["predict"]["probability"] == pytest.approx(seen["classify"][likeliest])
