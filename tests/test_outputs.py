import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from featurestore.errors import FeatureStoreError
from featurestore.outputs import replacing


def write(path, content, command="export", **options):
    with replacing(path, command, **options) as file:
        file.write(content)


def test_a_command_replaces_its_own_output_and_an_empty_file(tmp_path):
    path = tmp_path / "out"
    path.touch()
    for content in (b"first", b"second", b"third"):
        write(path, content)
        assert path.read_bytes() == content


@pytest.mark.parametrize("origin", ["the user", "an edit", "a copy", "another command"])
def test_any_other_file_needs_overwrite(tmp_path, origin):
    path = tmp_path / "out"
    if origin == "a copy":
        write(tmp_path / "original", b"keep")
        shutil.copy2(tmp_path / "original", path)
    elif origin == "another command":
        write(path, b"keep", "backup")
    else:
        if origin == "an edit":
            write(path, b"kelp")
        path.write_bytes(b"keep")
    with pytest.raises(FeatureStoreError, match="--overwrite"):
        write(path, b"new")
    assert path.read_bytes() == b"keep"
    write(path, b"new", overwrite=True)
    write(path, b"newer")
    assert path.read_bytes() == b"newer"


def test_a_file_saved_during_the_write_is_kept(tmp_path):
    path = tmp_path / "out"
    with pytest.raises(FeatureStoreError, match="--overwrite"), replacing(path, "export"):
        path.write_bytes(b"keep")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"keep"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    write(path, b"old")
    with pytest.raises(KeyboardInterrupt), replacing(path, "export"):
        raise KeyboardInterrupt
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("out", b"old")]


def test_writers_of_one_file_take_turns(tmp_path):
    contents = [bytes([n]) * 10_000 for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [tmp_path / "out"] * 4, contents))
    assert (tmp_path / "out").read_bytes() in contents


KILLED_WITHOUT_FCNTL = """
import os, pathlib, sys
sys.modules["fcntl"] = None
from featurestore.outputs import replacing
path = pathlib.Path(sys.argv[1])
with replacing(path, "export") as file:
    file.write(b"old")
with replacing(path, "export"):
    os._exit(0)
"""


def test_a_write_clears_a_killed_one_and_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    subprocess.run([sys.executable, "-c", KILLED_WITHOUT_FCNTL, path], check=True, timeout=60)
    assert (path.read_bytes(), len(list(tmp_path.iterdir()))) == (b"old", 3)
    write(link, b"new")
    assert sorted(tmp_path.iterdir()) == [link, path]
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
