"""However a command ends, it prints one message or none."""

import gzip
import os
import random
import signal
import subprocess
import sys
import time

import psycopg
import pytest

from featurestore import FeatureStoreError
from featurestore.db.locks import Lock
from tests.reliability.faults import survivors
from tests.support import stores
from tests.support.corpora import write
from tests.support.databases import command, finish, run

PROGRAM = [sys.executable, "-m", "featurestore"]
SESSIONS = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = %s"
SLOW_GROUP = """
import pathlib, time
from featurestore import feature_group

@feature_group({{"never": (int, "Never computed.")}})
def slow(pairs):
    pathlib.Path({started!r}).touch()
    time.sleep(600)
"""


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_command_is_quiet_and_its_statement_stops(url, sent, status):
    with psycopg.connect(url) as writer:
        writer.execute("SELECT pg_advisory_xact_lock(%s, 0)", [int(Lock.SOURCES)])
        process = command("--db", url, "unload", "counts")
        until(lambda: run(url, SESSIONS, ["advisory"]))
        process.send_signal(sent)
        code, out, err = finish(process)
        assert (code, out, err.strip()) == (status, "", "")
        until(lambda: not run(url, SESSIONS, ["advisory"]))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_worker_processes_end_quietly_with_their_command(url, tmp_path, sent):
    started = tmp_path / "started"
    code = write(tmp_path, "slow.py", SLOW_GROUP.format(started=str(started)))
    pairs = stores.write_pairs(tmp_path, "pairs.tsv", stores.labelled_pairs(600))
    options = ["--groups", "slow", "--python", code, "--scheduler", "processes"]
    words = [*PROGRAM, "--db", url, "materialize", "s", pairs, *options]
    with subprocess.Popen(words, stderr=subprocess.PIPE, start_new_session=True) as process:
        until(lambda: started.exists() or process.poll() is not None)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        printed = process.communicate(timeout=60)[1]
    assert survivors(process.pid) == []
    if sent == signal.SIGINT:
        assert (process.returncode, printed) == (130, b"")


@pytest.mark.parametrize("arguments", [["--help"], ["catalog"], ["show", "a", "b", "--json"]])
def test_a_closed_pipe_is_quiet(url, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        words = [*PROGRAM, "--db", url, *arguments]
        assert subprocess.run(words, stdout=pipe, stderr=subprocess.PIPE).stderr == b""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_to_a_full_disk_is_one_message():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([*PROGRAM, "--help"], stdout=full, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"Error: No space left on device.\n")


@pytest.mark.parametrize("start", [["load", "frequencies"], ["sources"], ["sources", "--\x1b[2J"]])
def test_an_error_spells_out_control_characters(url, start):
    code, _, err = finish(command("--db", url, *start, "\x1b[2J\udcff"))
    assert code in (1, 2)
    assert r"\x1b[2J" in err
    assert "\x1b[2J" not in err
    assert "Traceback" not in err


def test_a_terminal_that_cannot_show_a_word(url):
    code, out, _ = finish(command("--db", url, "show", "🦉", "b", PYTHONIOENCODING="latin-1"))
    assert (code, out[:14]) == (0, r"\U0001f989 | b")


def test_an_unexpected_error_shows_its_traceback_on_request():
    script = "from featurestore.cli.endings import run_to_the_end; run_to_the_end(lambda: 1 / 0)"
    for setting, start in (("", "Error: featurestore did not expect"), ("1", "Traceback")):
        environment = os.environ | {"FEATURESTORE_TRACEBACK": setting}
        words = [sys.executable, "-c", script]
        result = subprocess.run(words, env=environment, capture_output=True, text=True)
        assert result.returncode == 1
        assert result.stderr.startswith(start)


@pytest.mark.slow
def test_a_missing_extra_is_one_message(url, tmp_path):
    absent = write(tmp_path, "absent/spacy.py", "raise ModuleNotFoundError('spacy')").parent
    words = ["load", "corpus", write(tmp_path, "a.txt", "Dogs bark."), "--model", "en_core_web_sm"]
    code, _, err = finish(command("--db", url, *words, PYTHONPATH=absent))
    assert (code, err.count("\n")) == (1, 1)
    assert "[spacy]" in err


def test_a_file_of_the_wrong_kind_is_named_and_changes_nothing(store, tmp_path):
    texts = {
        "corpus": stores.corpus(1, 3),
        "frequencies": stores.counts(1),
        "ppdb": stores.rules(1),
        "translations": stores.dictionary(1),
        "treebank": "(S (NP (NN dogs)) (VP (VBP bark)))\n",
        "web page": "<!DOCTYPE html>\n<html>\n<body>Not found</body>\n</html>\n",
        "noise": random.Random(0).randbytes(500),
        "cut gzip": gzip.compress(stores.counts(2).encode())[:-20],
        "empty": "",
    }
    loads = {
        "corpus": store.load_corpus,
        "frequencies": store.load_frequencies,
        "ppdb": store.load_ppdb,
        "translations": lambda file: store.load_translations(file, "nl"),
        "treebank": store.load_treebank,
        "wordnet": store.load_wordnet,
        "pairs": lambda file: store.materialize("s", file, columns="lex_len_x"),
    }
    # Trees are a corpus too, and any two columns are pairs.
    fitting = {("corpus", "treebank"), ("pairs", "frequencies"), ("pairs", "translations")}
    accepted = []
    for kind, load in loads.items():
        for content, text in texts.items():
            if kind != content and (kind, content) not in fitting:
                try:
                    load(write(tmp_path, "download", text))
                    accepted.append((kind, content))
                except FeatureStoreError as error:
                    if "download" not in str(error):
                        accepted.append((kind, content, str(error)))
    assert accepted == []
    assert len(store.sources()) == 4
