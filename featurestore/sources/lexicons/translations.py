"""Loading dictionaries, phrase tables and bitext."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sqlalchemy import select, text

from featurestore.db.binary_copy import copy_binary
from featurestore.db.database import Database
from featurestore.errors import FeatureStoreError, InputError, excerpt
from featurestore.models import Source, SourceFile, in_force
from featurestore.parallel.workers import prefetched
from featurestore.readers.files import Paths, Reading, content_checksum
from featurestore.readers.folders import Found, find_files
from featurestore.readers.translations.languages import language_code, standard_code
from featurestore.readers.translations.layouts import BITEXT, Layout, TranslationFiles, identify
from featurestore.readers.translations.rows import read_translations
from featurestore.sources.listing import list_sources, source_named
from featurestore.sources.loading import Load, LoadOptions, LoadResult, load_source
from featurestore.sources.names import name_after
from featurestore.sources.repeats import file_key

MAX_WORDS = 10

_NO_ENGLISH = "not named as English and one other language"

_STAGE = """
    CREATE TEMP TABLE new_translations (
        phrase text COLLATE "C", translation text COLLATE "C", count bigint,
        p_foreign float8, p_english float8, lex_foreign float8, lex_english float8
    ) ON COMMIT DROP
"""
# Counts add up, since they come from different sentences. An entry that is repeated counts once.
_MERGE = """
    INSERT INTO store.translations (
        phrase, language, translation, source_id,
        count, p_foreign, p_english, lex_foreign, lex_english
    )
    SELECT phrase, :language, translation, :source,
        sum(count), max(p_foreign), max(p_english), max(lex_foreign), max(lex_english)
    FROM pg_temp.new_translations GROUP BY phrase, translation ORDER BY phrase, translation
"""


@dataclass(frozen=True)
class TranslationOptions:
    """Which side is English, "first" or "second", and the longest phrase to take from bitext."""

    english: str | None
    max_words: int

    def __post_init__(self) -> None:
        if self.english not in (None, "first", "second"):
            raise FeatureStoreError(f"--english is first or second, not {excerpt(self.english)}.")
        if not 1 <= self.max_words <= MAX_WORDS:
            raise FeatureStoreError(f"--max-words is from 1 to {MAX_WORDS}, not {self.max_words}.")


def load_language(
    database: Database, paths: Paths, language: str, how: TranslationOptions, options: LoadOptions
) -> LoadResult:
    """Load the files as one source. If they show several languages, take this language's."""
    language = language_code(language)
    code = standard_code(language).partition("-")[0]
    found = find_files(paths)
    groups = identify(found.files, Reading(options.encoding), code)
    groups = _keep(found, groups, _has_english, _NO_ENGLISH) if how.english is None else groups
    named = sorted({group.language for group in groups if group.language})
    if len(named) > 1:
        if code not in named:
            raise FeatureStoreError(
                f"The files show {len(named)} languages ({', '.join(named)}), and {language} is "
                "not among them. Give one of those, or leave out --language to load them all."
            )
        groups = _keep(found, groups, lambda group: group.language == code, f"not named as {code}")
    for group in groups:
        _check_columns(group, code)
    result = _load(database, found, groups, language, how, options)
    if result.loaded and named and code not in named:
        result.notes.append(f"Loaded as {language}, though the files suggest {named[0]}.")
    return result


def load_by_name(
    database: Database,
    paths: Paths,
    how: TranslationOptions,
    options: LoadOptions,
    report: Callable[[LoadResult], None] | None,
) -> list[LoadResult]:
    """Load each file as a source of its own, in the language that its header or name gives."""
    found, groups = _named_groups(paths, options.encoding)
    replacing = _replacing(database, groups, options.replace)
    results: list[LoadResult] = []
    # The replacement goes first, so that a failure in it leaves the store as it was.
    for group in sorted(groups, key=lambda group: group is not replacing):
        language = language_code(group.language or "")
        own = options if group is replacing else replace(options, replace=None)
        if options.name:
            own = replace(own, name=_source_name(options.name, group, groups))
        # What was left out is reported once, with the last source.
        to_report = found if len(results) == len(groups) - 1 else Found()
        results.append(_load(database, to_report, [group], language, how, own))
        if report:
            report(results[-1])
    return results


def files_by_source(paths: Paths, name: str, encoding: str) -> dict[str, list[Path]]:
    """The sources that `load_by_name` would make under `name`, each with its files."""
    _, groups = _named_groups(paths, encoding)
    return {_source_name(name, group, groups): list(group.paths) for group in groups}


def _source_name(name: str, group: TranslationFiles, groups: list[TranslationFiles]) -> str:
    if len(groups) == 1:
        return name
    language = language_code(group.language or "")
    alone = sum(other.language == group.language for other in groups) == 1
    return f"{name}-{language if alone else name_after(group.paths, language)}"


def _named_groups(paths: Paths, encoding: str) -> tuple[Found, list[TranslationFiles]]:
    """The files whose language is known from their headers or names."""
    found = find_files(paths)
    groups = identify(found.files, Reading(encoding))
    groups = _keep(found, groups, _has_english, _NO_ENGLISH)
    groups = _keep(
        found,
        groups,
        lambda group: bool(group.language) or group.paths[0] in found.named,
        "no language in the name (load such a file by itself, with --language)",
    )
    for group in groups:
        _check_columns(group, None)
        if not group.language:
            problem = (
                "its name, unlike en-de.txt, does not show English and one other language. "
                "Give --language"
            )
            if not _has_english(group):
                problem = f"{_NO_ENGLISH}. If that is wrong, give --language and --english"
            alone = ", and load it by itself" if len(groups) > 1 else ""
            raise InputError(group.paths[0], None, problem + alone)
    return found, groups


def _has_english(group: TranslationFiles) -> bool:
    return not (group.languages and group.languages.is_unusable)


def _keep(
    found: Found,
    groups: list[TranslationFiles],
    wanted: Callable[[TranslationFiles], bool],
    reason: str,
) -> list[TranslationFiles]:
    """Leave out the groups that are not wanted, unless that would leave none."""
    if not (kept := list(filter(wanted, groups))):
        return groups
    found.leave_out({path: reason for group in groups if not wanted(group) for path in group.paths})
    return kept


def _check_columns(group: TranslationFiles, code: str | None) -> None:
    columns = group.dictionary.foreign_columns if group.dictionary else []
    if len(columns) > 1 and code not in columns and _has_english(group):
        problem = f"it has columns for {', '.join(columns)}. Choose one with --language"
        raise InputError(group.paths[0], None, problem)


def _replacing(
    database: Database, groups: list[TranslationFiles], name: str | None
) -> TranslationFiles | None:
    """Which of several files takes the place of a source: the one with its file's name."""
    if name is None:
        return None
    if len(groups) == 1:
        return groups[0]
    with database.session() as session:
        names = {file_key(file.name) for file in source_named(session, name).files}
    matches = [group for group in groups if file_key(group.paths[0].name) in names]
    if len(matches) != 1:
        raise FeatureStoreError(
            f"Each of these files becomes a source, and only one can replace {name}. "
            "Name that file alone, or give --language to load them as one source."
        )
    return matches[0]


def _load(
    database: Database,
    found: Found,
    groups: Sequence[TranslationFiles],
    language: str,
    how: TranslationOptions,
    options: LoadOptions,
) -> LoadResult:
    language = _stored_spelling(database, language)
    english_first = None if how.english is None else how.english == "first"

    def write(load: Load) -> dict[str, int]:
        load.connection.exec_driver_sql(_STAGE)
        read = partial(read_translations, english_first=english_first, max_words=how.max_words)
        wanted = list(_uncounted(load, groups, language))
        batches = (rows for group in wanted for rows in read(group, load.reading, load.notes))
        with prefetched(batches, 2) as parsed:
            for rows in parsed:
                copy_binary(load.connection, "pg_temp.new_translations", rows)
        load.connection.exec_driver_sql("SET LOCAL work_mem = '128MB'")
        values = {"language": language, "source": load.source_id}
        stored = load.connection.execute(text(_MERGE), values).rowcount
        return load.counted("translations", stored)

    layouts = {group.layout for group in groups}
    settings: dict[str, object] = {}
    sides = {group.english_first if english_first is None else english_first for group in groups}
    # With three files, the side depends on the order in which they were named.
    if len(sides) == 1 and Layout.THREE_FILES not in layouts:
        settings["english"] = "first" if sides.pop() else "second"
    if layouts & BITEXT:
        settings["max_words"] = how.max_words
    return load_source(
        database,
        "translations",
        replace(found, files=[path for group in groups for path in group.paths]),
        options,
        write,
        language=language,
        settings=settings,
        # Sources may share entries, and each then has its own. But sentences must count once.
        whole=Layout.THREE_FILES in layouts or not layouts & BITEXT,
    )


def _stored_spelling(database: Database, language: str) -> str:
    """The code under which the store already has this language, so that de and deu are one."""
    stored = [source.language for source in list_sources(database) if source.language]
    same = [code for code in stored if standard_code(code) == standard_code(language)]
    return same[0] if same and language not in same else language


def _uncounted(
    load: Load, groups: Sequence[TranslationFiles], language: str
) -> Iterator[TranslationFiles]:
    """The groups to read. Counts from bitext add up, so none may be read twice."""
    held: defaultdict[str, set[str]] = defaultdict(set)
    others = (Source.language == language) & (Source.id != load.source_id) & in_force(Source.id)
    query = select(Source.name, SourceFile.checksum).join(SourceFile).where(others)
    for name, checksum in load.connection.execute(query):
        held[name].add(checksum)
    seen: list[set[str]] = []
    for group in groups:
        if group.paths[0] not in load.files:
            continue
        if group.layout in BITEXT:
            content = set(map(content_checksum, group.paths))
            if holder := next((name for name, files in held.items() if content <= files), None):
                problem = f"the source {holder} has this bitext. Leave it out, or unload {holder}"
                raise InputError(group.paths[0], None, problem)
            if content in seen:
                continue
            seen.append(content)
        yield group
