import pytest

from featurestore.outputs import replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")

    def interrupted():
        with replacing(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("out", b"old")]


def test_a_write_clears_a_killed_one_and_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    (tmp_path / ".out.part").write_bytes(b"left by a killed process")
    with replacing(link) as file:
        file.write(b"new")
    assert sorted(tmp_path.iterdir()) == [link, path]
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
