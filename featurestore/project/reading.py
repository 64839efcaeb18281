"""Read and check a project file. Each mistake is reported with its key."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from featurestore.classifier.planning import Options
from featurestore.db.names import check_name
from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.features.groups.registry import groups_in_file
from featurestore.project.entries import SECTIONS, Entry, Project, Section, blaming, mistake
from featurestore.project.options import RUNNING, Option, choices, options_of, source_methods
from featurestore.readers.files import PathLike, unreadable
from featurestore.readers.folders import find_files
from featurestore.sources import names
from featurestore.sources.kinds import KINDS
from featurestore.sources.lexicons.translations import files_by_source
from featurestore.sources.repeats import joint_checksum
from featurestore.teaching.pair_set import taught_set
from featurestore.training.relations import MAX_NAME_LENGTH, check_set_name

FILE_NAME = "featurestore.toml"

_CHECKSUM = {"checksum": Option("checksum", "str")}
_PAIR_INPUTS = ("pairs", "table", "query", "ppdb_where")


def read_project(path: PathLike, store_class: type) -> Project:
    """The project in a file, or in a folder's featurestore.toml. This runs its Python files."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    document = _parse(file)
    name = document.pop("name", file.stem)
    if problem := Option("name", "str").problem(name):
        raise mistake(file, "name", problem)
    for section, tables in document.items():
        if section not in SECTIONS:
            raise mistake(file, section, f"unknown key. {choices(section, ['name', *SECTIONS])}")
        if not isinstance(tables, dict):
            raise mistake(file, section, f"expected tables, each headed [{section}.NAME]")
    reader = _Reader(file, store_class)
    entries = [
        entry
        for section in SECTIONS
        for entry_name, table in document.get(section, {}).items()
        for entry in reader.entries(section, entry_name, table)
    ]
    _check_together(entries)
    # Teaching makes a set, which a later model may be trained on.
    entries.sort(key=lambda e: (SECTIONS.index(e.section), e.derived or e.method == "train"))
    return Project(file, name, entries)


def training_options(entry: Entry, train: Callable[..., Any]) -> Options:
    """A model's options, checked, with the defaults of the store's `train` method."""
    given = {key: option.default for key, option in options_of(train).items()} | entry.arguments
    return Options.checked(**{key: given[key] for key in options_of(Options.checked)})


def _parse(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        problem = "no such file. For a starting point, run: featurestore demo --write FOLDER"
        raise InputError(file, None, problem) from None
    except OSError as error:
        raise unreadable(file, error) from error
    except UnicodeDecodeError:
        raise InputError(file, None, "a TOML file must be saved as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(file, None, f"not valid TOML: {error}") from None


class _Reader:
    def __init__(self, file: Path, store_class: type) -> None:
        self.file, self.store_class = file, store_class
        self._groups_in = cache(groups_in_file)

    def entries(self, section: Section, name: str, table: Any) -> Iterator[Entry]:
        written = name if re.fullmatch(r"[\w-]+", name, re.ASCII) else json.dumps(name)
        entry = Entry(self.file, section, name, f"{section}.{written}", method="")
        if not isinstance(table, dict):
            problem = f"expected a table. Put options under a heading such as [{section}.NAME]"
            raise mistake(self.file, entry.key, problem)
        read = {
            "sources": self._source,
            "groups": self._group,
            "sets": self._set,
            "models": self._model,
        }
        with blaming(self.file, entry.key):
            read[section](entry, dict(table))
            if checksum := table.get("checksum"):
                _verify(entry, checksum)
            yield from _by_language(entry)

    def _source(self, entry: Entry, table: dict[str, Any]) -> None:
        names.check_name(entry.name)
        methods, kind = source_methods(self.store_class), table.pop("kind", None)
        if not isinstance(kind, str) or kind not in methods:
            problem = "missing" if kind is None else f"{excerpt(kind)} is no kind of source"
            raise self._mistake(entry, "kind", f"{problem}. {choices(kind, methods)}")
        entry.method, entry.options["kind"] = methods[kind], kind
        if kind == "terms" and entry.name != kind:
            raise FeatureStoreError("a store has one index of terms. Head it [sources.terms]")
        options = self._options(entry)
        if not entry.derived:
            first = options.pop(next(iter(options)))
            options |= {"paths": replace(first, is_input=True)} | _CHECKSUM
        self._fill(entry, table, options)

    def _group(self, entry: Entry, table: dict[str, Any]) -> None:
        if "python" not in table:
            entry.method = "add_sql_group"
            if not table.keys() & {"function", "sql"}:
                raise FeatureStoreError('give either python = "FILE.py" or function = "NAME"')
            self._fill(entry, table, self._options(entry) | _file_options("sql"))
            return
        entry.method = "add_group"
        self._fill(entry, table, _file_options("python"))
        with blaming(self.file, f"{entry.key}.python"):
            defined = {g.group.name: g for g in self._groups_in(entry.arguments["python"])}
            if entry.name not in defined:
                hint = choices(entry.name, defined)
                raise FeatureStoreError(f"the file defines no group named {entry.name}. {hint}")
        entry.python_group = defined[entry.name]
        # A group's version follows its own code, so an edit elsewhere in the file does not count.
        entry.files.clear()

    def _set(self, entry: Entry, table: dict[str, Any]) -> None:
        check_set_name(entry.name)
        entry.method = "materialize"
        files = _file_options("pairs", "val", "test")
        self._fill(entry, table, self._options(entry) | files | _CHECKSUM)
        if sum(key in table for key in _PAIR_INPUTS) != 1:
            raise FeatureStoreError(f"give exactly one of {', '.join(_PAIR_INPUTS)}")

    def _model(self, entry: Entry, table: dict[str, Any]) -> None:
        check_name(entry.name, "a model", MAX_NAME_LENGTH)
        entry.method = "teach" if table.get("teach") is True else "train"
        if entry.method == "train":
            table.setdefault("training_set", entry.name)
        options = self._options(entry)
        if "exclude" in options:
            options |= _file_options("exclude")
        self._fill(entry, table, options | {"teach": Option("teach", "bool", False)})
        entry.arguments.pop("teach", None)
        if entry.method == "train":
            # Checked now, so that a slip does not surface after an hour of loading.
            training_options(entry, getattr(self.store_class, entry.method))

    def _options(self, entry: Entry) -> dict[str, Option]:
        return options_of(getattr(self.store_class, entry.method))

    def _fill(self, entry: Entry, table: dict[str, Any], options: dict[str, Option]) -> None:
        for key, value in table.items():
            if key not in options:
                raise self._mistake(entry, key, f"unknown option. {choices(key, options)}")
            option = options[key]
            if problem := option.problem(value) or _unstorable(value):
                raise self._mistake(entry, key, problem)
            if key == "checksum":
                continue
            if option.is_input:
                with blaming(self.file, f"{entry.key}.{key}"):
                    value = self._input(entry, key, value)
            elif key not in RUNNING and not option.is_default(value):
                entry.options[key] = value
                # A spaCy model or an encoder is either a folder or a name.
                if "PathLike" in option.annotation and (self.file.parent / value).exists():
                    value = self.file.parent / value
            entry.arguments[option.parameter] = value
        for key, option in options.items():
            if option.required and key not in table:
                raise self._mistake(entry, key, "missing")

    def _input(self, entry: Entry, key: str, value: str | list[str]) -> Path | list[Path]:
        paths = [self._path(text) for text in ([value] if isinstance(value, str) else value)]
        if entry.section != "sources" and paths[0].is_dir():
            raise FeatureStoreError(f"{paths[0]} is a folder, and a file is needed")
        entry.files[key] = find_files(paths).files
        return paths[0] if isinstance(value, str) else paths

    def _path(self, text: str) -> Path:
        if not text:
            raise FeatureStoreError("the path is empty")
        if text.startswith("nltk:"):
            from featurestore.downloads.nltk_data import Corpus, corpus_folder

            corpus: Any
            corpus, _, inside = text.removeprefix("nltk:").partition("/")
            if corpus not in get_args(Corpus):
                raise FeatureStoreError(f"unknown NLTK data. {choices(corpus, get_args(Corpus))}")
            path = corpus_folder(corpus) / inside
        else:
            path = self.file.parent / (Path(text).expanduser() if text[:2] == "~/" else text)
        # A pipe could not be read twice, to compare it and to load it.
        if not (path.is_file() or path.is_dir()):
            raise FeatureStoreError(
                f"there is no file or folder {path}. Paths are relative to the project file"
            )
        return path.absolute() if str(path) == "-" else path

    def _mistake(self, entry: Entry, key: str, problem: str) -> InputError:
        return mistake(self.file, f"{entry.key}.{key}", problem)


def _file_options(*keys: str) -> dict[str, Option]:
    return {key: Option(key, "str", is_input=True) for key in keys}


def _unstorable(value: Any) -> str | None:
    try:
        written = json.dumps(value, allow_nan=False)
    except TypeError, ValueError:
        return "dates, inf and nan are not allowed"
    return "it has a NUL character" if "\\u0000" in written else None


def _verify(entry: Entry, expected: str) -> None:
    """Accept what sha256sum gives for the bytes, or what the store lists for the content."""
    key = f"{entry.key}.checksum"
    if not entry.files:
        raise mistake(entry.file, key, "there are no files to check")
    found = joint_checksum({c for files in entry.checksums.values() for c in files.values()})
    wanted = expected.strip().lower().removeprefix("sha256:")
    if wanted != found and not (entry.contents and wanted == joint_checksum(entry.contents)):
        problem = (
            f"the data has the SHA-256 {found}, not {excerpt(expected, 71)}. "
            "Restore the data or, if the change is intended, update the checksum"
        )
        raise mistake(entry.file, key, problem)


def _by_language(entry: Entry) -> Iterator[Entry]:
    """Translations with no `language` become a source for each file, as `load` makes them."""
    if entry.method != "load_translations" or "language" in entry.arguments:
        yield entry
        return
    encoding = entry.arguments.get("encoding", "utf-8")
    for name, files in files_by_source(entry.arguments["paths"], entry.name, encoding).items():
        arguments = entry.arguments | {"paths": files}
        yield replace(entry, name=name, arguments=arguments, files={"paths": files})


def _check_together(entries: list[Entry]) -> None:
    seen: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        claims: dict[tuple[str, str], str] = {}
        claims[entry.section, entry.name] = f"also declares {entry.name}"
        kind = entry.options.get("kind", "")
        if entry.section == "sources" and kind in KINDS and KINDS[kind].single:
            claims["single", kind] = f"is a {kind} source too, and a store holds one"
        if entry.section == "sources":
            files = sorted(entry.checksums.get("paths", {}).values())
            same = [files, entry.arguments.get("language")] if files else entry.options
            claims[kind, json.dumps(same, sort_keys=True)] = "has the same content. Keep one"
        if entry.method == "teach":
            claims["sets", taught_set(entry.name)] = "has the name of the set that teaching makes"
        for claim, problem in claims.items():
            if (first := seen.setdefault(claim, entry)) is not entry:
                raise mistake(entry.file, entry.key, f"{first.key} {problem}")
