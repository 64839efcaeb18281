"""The docs' examples run, and the generated pages are current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from featurestore import demo
from tests import reference_pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sql|sh)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text())]


@pytest.mark.parametrize("name", reference_pages.PAGES)
def test_generated_page_is_current(name):
    written = (ROOT / "docs" / name).read_text()
    assert written == reference_pages.PAGES[name](), "Run: python -m tests.reference_pages"


def test_every_command_and_option_has_help():
    for name, command in reference_pages.commands():
        assert command.help, name
        for parameter in command.params:
            assert parameter.help, (name, parameter.name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target[0] if target[0] else page
        assert file.exists(), target
        if target[1]:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert target[1] in anchors, target


def test_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, new_database, demo_url, tmp_path, monkeypatch):
    shutil.copytree(demo.PAIRS, tmp_path / "pairs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {"__name__": "example"}
    with new_database(demo_url) as url:
        monkeypatch.setenv("FEATURESTORE_URL", url)
        for number, (language, code) in enumerate(BLOCK.findall(page.read_text())):
            if language == "python":
                file = tmp_path / f"example_{number}.py"
                file.write_text(code)
                exec(compile(code, file, "exec"), namespace)
            elif language == "sql":
                with psycopg.connect(url, autocommit=True) as connection:
                    connection.execute(code)
            else:
                run = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
                assert run.returncode == 0, f"{code}\n{run.stderr}"
