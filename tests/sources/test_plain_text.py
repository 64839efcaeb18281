"""Plain text: its passages, and spaCy's parses of them in worker processes."""

import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from featurestore import FeatureStoreError
from featurestore.parallel.workers import in_order, processes
from featurestore.readers.corpus import plain_text
from featurestore.readers.corpus.parses import MAX_TOKEN_LENGTH
from featurestore.readers.corpus.plain_text import read_passages
from featurestore.readers.files import Reading
from tests.support.corpora import query, stored_sentences, write


def passages(folder, text, unwrap=True):
    return [
        tuple(found) for found in read_passages(write(folder, "a.txt", text), Reading(), unwrap)
    ]


def test_wrapped_lines_are_joined_and_others_are_not(tmp_path):
    text = "A Title\n\nDogs  chase\ncats.\nNo full stop\nNor here\nThe end.\n"
    assert passages(tmp_path, text) == [
        *(
            (1, "A Title"),
            (3, "Dogs chase cats."),
            (5, "No full stop"),
            (6, "Nor here"),
            (7, "The end."),
        )
    ]
    assert len(passages(tmp_path, text, unwrap=False)) == 6


def test_in_a_wrapped_file_a_full_line_runs_on_into_a_name(tmp_path):
    long = "The dog that we saw at the park yesterday belongs to\nMary."
    assert len(passages(tmp_path, long)) == 2
    assert passages(tmp_path, f"Dogs chase\ncats.\n{long}")[1:] == [(3, long.replace("\n", " "))]


def test_a_long_line_is_cut_between_sentences(tmp_path):
    found = [text for _, text in passages(tmp_path, "Dogs chase cats. " * 2_000)]
    assert len(found) == 4
    assert all(text.startswith("Dogs") and text.endswith(".") for text in found)


@given(st.text("aB. \n\t”\u2028", max_size=80))
def test_passages_keep_every_word(tmp_path, monkeypatch, text):
    monkeypatch.setattr(plain_text, "_PASSAGE_LENGTH", 12)
    assert [
        word for _, found in passages(tmp_path, text) for word in found.split(" ")
    ] == text.split()


def test_a_word_past_the_limit_is_refused(tmp_path):
    with pytest.raises(FeatureStoreError, match="line 2: a token may have"):
        passages(tmp_path, "Fine.\n" + "x" * (MAX_TOKEN_LENGTH + 1))


def test_a_dead_worker_is_reported():
    with processes() as executor, pytest.raises(FeatureStoreError, match="worker process died"):
        list(in_order(executor, os._exit, [1]))


@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed():
    script = (
        "import os, time\nfrom featurestore.parallel.workers import processes\n"
        "with processes() as executor:\n"
        "    print(executor.submit(os.getpid).result(), flush=True)\n    time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.send_signal(signal.SIGKILL)
        # The pipe stays open for as long as any worker lives.
        assert parent.communicate(timeout=20)[0] == b""


@pytest.mark.slow
def test_a_script_without_a_main_guard_parses_text(store, url, tmp_path, spacy_model):
    file = write(tmp_path, "a.txt", "The dog  chased\na cat. Birds sing.\n")
    script = write(
        tmp_path,
        "script.py",
        "import sys\nfrom featurestore import FeatureStore\nprint('started')\n"
        "FeatureStore(sys.argv[1]).load_corpus(sys.argv[2], model=sys.argv[3])",
    )
    assert subprocess.check_output([sys.executable, script, url, file, spacy_model]) == b"started\n"
    first, second = stored_sentences(store)
    assert first[:3] == [("the", 2, "det"), ("dog", 3, "nsubj"), ("chased", 0, "root")]
    assert second == [("birds", 2, "nsubj"), ("sing", 0, "root"), (".", 2, "punct")]
    assert query(
        store,
        "SELECT lemma, universal_tag, tag, morphology FROM store.analyses WHERE form = 'Birds'",
    ) == [("bird", "NOUN", "NNS", "Number=Plur")]
    assert store.sources()[0].settings["model"].startswith("en_core_web_sm 3.")
    with pytest.raises(FeatureStoreError, match="with another format: text"):
        store.load_corpus(file, model=spacy_model, format="lines")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "message"), [("absent", "cannot load"), ("blank:en", "no dependency parser")]
)
def test_an_unusable_model_is_refused(store, tmp_path, name, message):
    with pytest.raises(FeatureStoreError, match=message):
        store.load_corpus(write(tmp_path, "a.txt", "Dogs bark."), model=name)
