"""The Python reference, made from the public classes' signatures and docstrings."""

import ast
import inspect
import textwrap
from importlib import import_module

# Users get these from the store's methods, and never import them.
RETURNED = ["featurestore.classifier.model:Model"]


def signature(name, function):
    """The call as it is written in the source, without its annotations."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    if definition.args.args and definition.args.args[0].arg in ("self", "cls"):
        del definition.args.args[0]
    return f"{name}({ast.unparse(definition.args)})"


def members(cls):
    """Public methods and properties that this package defines, in the order of the source."""
    found = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("featurestore"):
            found |= {name: value for name, value in vars(base).items() if name[0] != "_"}
    for name, value in found.items():
        if getter := getattr(value, "fget", None) or getattr(value, "func", None):
            yield name, inspect.getdoc(getter)
        elif inspect.isroutine(value):
            function = inspect.unwrap(getattr(value, "__func__", value))
            if inspect.isfunction(function):
                yield signature(name, function), inspect.getdoc(function)


def entries(name, value):
    """Headings with their docstrings, for a function or for a class and its members."""
    if not inspect.isclass(value):
        yield f"## `{signature(name, value)}`", inspect.getdoc(value)
        return
    yield f"## `{name}`", inspect.getdoc(value)
    for call, about in members(value):
        yield f"### `{name}.{call}`", about


def public_entries():
    package = import_module("featurestore")
    for name in package.__all__:
        yield from entries(name, getattr(package, name))
    for path in RETURNED:
        module, name = path.split(":")
        yield from entries(name, getattr(import_module(module), name))
    syntax = import_module("featurestore.syntax")
    for name in syntax.__all__:
        yield from entries(f"syntax.{name}", getattr(syntax, name))


def python_page(made_by):
    lines = [
        "# Python reference",
        made_by.format("the docstrings"),
        "Import these names from `featurestore`, and those that begin with `syntax.` from "
        "`featurestore.syntax`. [The ORM](orm.md) describes the classes of `featurestore.models`.",
    ]
    for heading, about in public_entries():
        lines += [heading, about] if about else [heading]
    return "\n\n".join(lines) + "\n"
