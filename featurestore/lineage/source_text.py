"""What a Python function's source says: its syntax, the names it reads, and those it changes."""

import ast
import dis
import linecache
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import astuple, dataclass, field, fields
from functools import cached_property, lru_cache
from types import CodeType

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_MUTATORS = {
    "add", "append", "appendleft", "clear", "difference_update", "discard", "extend", "fill",
    "insert", "move_to_end", "pop", "popitem", "popleft", "put", "remove", "reverse", "setdefault",
    "sort", "subtract", "update", "__setitem__",
}  # fmt: skip
_WRITERS = ("write", "dump", "save", "to_csv", "to_parquet", "to_pickle", "touch", "commit")
# Fields that do not affect a result. Default arguments are followed by their values.
_IGNORED = {"annotation", "returns", "type_comment", "type_params", "kind", "ctx"}


@dataclass
class Usage:
    """How some code uses names. An attribute's name starts with a dot."""

    read: set[str] = field(default_factory=set)
    # Assigned anew, changed in place, and passed on or given another name.
    assigned: set[str] = field(default_factory=set)
    mutated: set[str] = field(default_factory=set)
    passed: set[str] = field(default_factory=set)
    # Whether it changes an object that it was given, which may be any of those passed on.
    mutates_aliases: bool = False
    writes_files: bool = False

    def __or__(self, other: Usage) -> Usage:
        names = [field.name for field in fields(self)]
        return Usage(**{name: getattr(self, name) | getattr(other, name) for name in names})

    @cached_property
    def digest(self) -> str:
        """Equal for equal usages. Read it only once the usage is complete."""
        return repr([sorted(v) if isinstance(v, set) else v for v in astuple(self)])

    def may_mutate(self, name: str) -> bool:
        return name in self.mutated or (self.mutates_aliases and name in self.passed)


@dataclass(frozen=True)
class SourceText:
    """`syntax` leaves out comments, docstrings, annotations and layout."""

    syntax: str
    global_names: list[str]
    strings: list[str]
    imports: list[str]
    usage: Usage
    is_known: bool = True


@lru_cache(maxsize=4096)
def source_text(code: CodeType, file: str) -> SourceText:
    """Read once, as early as possible, since the file may be edited while the old code runs."""
    codes = list(_nested(code))
    names = {name for inner in codes for name in inner.co_names}
    definition = _definition(code, file)
    if definition is None:
        # Typed at a prompt. Its names and constants are known, but not what it does with them.
        steps = (step for inner in codes for step in dis.get_instructions(inner))
        loaded = (step.argval for step in steps if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"))
        constants = [value for value in loaded if isinstance(value, str | float | int)]
        strings = [constant for constant in constants if isinstance(constant, str)]
        every = {*names, *code.co_freevars, *code.co_varnames, *(f".{name}" for name in names)}
        usage = Usage(read=every, mutated=every, writes_files=True)
        return SourceText(
            repr((sorted(names), constants)), sorted(names), strings, [], usage, False
        )

    body = _without_docstrings(definition)
    nodes = list(ast.walk(body))
    usage = _usage(body, {*names, *code.co_freevars})
    imports = [a.name for n in nodes if isinstance(n, ast.Import) for a in n.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module and not node.level:
            imports.append(node.module)
            usage.read |= {f".{alias.name}" for alias in node.names}
    return SourceText(
        syntax=_dump([body.args, body.body]),
        global_names=sorted(names & usage.read),
        strings=[
            n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)
        ],
        imports=imports,
        usage=usage,
    )


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@lru_cache(maxsize=8)
def _definitions(text: str) -> list[Definition]:
    try:
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, Definition)]
    except SyntaxError, ValueError:
        return []


def _definition(code: CodeType, file: str) -> Definition | None:
    linecache.checkcache(file)
    found = [
        node
        for node in _definitions("".join(linecache.getlines(file)))
        if getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", ()), node][0].lineno == code.co_firstlineno
    ]
    # A line may hold several lambdas. This one is the innermost that holds all the code.
    spans = [
        ((line, column), (end_line or 0, end_column or 0))
        for line, end_line, column, end_column in code.co_positions()
        if line and column
    ]
    for node in reversed(found):
        start, end = (
            (node.lineno, node.col_offset),
            (node.end_lineno or 0, node.end_col_offset or 0),
        )
        if len(found) == 1 or all(start < first and last <= end for first, last in spans):
            return node
    return None


def _without_docstrings(definition: Definition) -> Definition:
    definition = deepcopy(definition)
    definition.args.defaults, definition.args.kw_defaults = [], []
    if not isinstance(definition, ast.Lambda):
        definition.decorator_list = []
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return definition


def _dump(node: object) -> str:
    """As `ast.dump`, whose text differs between versions of Python."""
    if isinstance(node, list):
        return f"[{','.join(map(_dump, node))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    parts = [
        f"{name}={_dump(value)}"
        for name, value in ast.iter_fields(node)
        if name not in _IGNORED and value is not None and value != []
    ]
    return f"{type(node).__name__}({','.join(parts)})"


def _holder(node: ast.AST) -> str:
    """The name of what holds an object: `cache` for cache[x] or cache.get(x), `.a` for self.a."""
    if isinstance(node, ast.Subscript | ast.Starred):
        return _holder(node.value)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return _holder(node.func.value)
    if isinstance(node, ast.Attribute):
        return _holder(node.value) if node.attr in ("loc", "iloc", "at") else f".{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _usage(definition: Definition, outer: set[str]) -> Usage:
    usage, fresh = Usage(), set()
    constructs = getattr(definition, "name", "") in ("__init__", "__post_init__")
    for node in ast.walk(definition):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            usage.read.add(node.id if isinstance(node, ast.Name) else f".{node.attr}")
        elif isinstance(node, ast.Global | ast.Nonlocal):
            usage.assigned |= set(node.names)
        elif isinstance(node, ast.Attribute) and not constructs:
            usage.assigned.add(f".{node.attr}")
        elif isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
            usage.mutated.add(_holder(node))
        elif isinstance(node, ast.Call):
            called = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if called in _MUTATORS and isinstance(node.func, ast.Attribute):
                usage.mutated.add(_holder(node.func.value))
            usage.passed |= {_holder(a) for a in (*node.args, *(k.value for k in node.keywords))}
            usage.writes_files |= called.startswith(_WRITERS)
            usage.writes_files |= called == "print" and any(k.arg == "file" for k in node.keywords)
        elif (
            isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr | ast.Return) and node.value
        ):
            usage.passed.add(_holder(node.value))
            if isinstance(node.value, ast.List | ast.Dict | ast.Set | ast.ListComp | ast.DictComp):
                targets = getattr(node, "targets", [getattr(node, "target", node)])
                fresh |= {target.id for target in targets if isinstance(target, ast.Name)}
    usage.mutated -= fresh - outer
    usage.mutates_aliases = any(name[:1] != "." and name not in outer for name in usage.mutated)
    return usage
