"""`python -m tools.reference` writes docs/reference/python.md from the docstrings of the public names."""

import ast
import dataclasses
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import quadrat
from quadrat import files

PATH = Path(__file__).resolve().parents[1] / "docs" / "reference" / "python.md"
_INTRODUCTION = """\
# Python reference

`python -m tools.reference` writes this page from the docstrings. [Python](../guides/python.md) is the guide.
"""


def _public() -> dict[str, Any]:
    return {name: getattr(quadrat, name) for name in sorted(vars(quadrat)["__all__"], key=str.lower)}


def _members(kind: type) -> dict[str, Any]:
    wanted = (property, cached_property, staticmethod)
    found: dict[str, Any] = {}
    for base in kind.__mro__:
        for name, each in vars(base).items():
            if isinstance(each, wanted) or inspect.isfunction(each):
                found.setdefault(name, each)
    return {name: each for name, each in found.items() if not name.startswith("_")}


def _call(name: str, function: Any) -> str:
    """Return a signature without its annotations, which the docstring says in words."""
    signature = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return f"{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}"


def _fields(kind: type) -> Iterator[tuple[str, str]]:
    """Yield a dataclass's public attributes, each with the text that stands below it in the source."""
    texts = {}
    for base in filter(dataclasses.is_dataclass, kind.__mro__):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        assert isinstance(definition, ast.ClassDef)
        for field, below in itertools.pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                texts[ast.unparse(field.target)] = " ".join(ast.literal_eval(below.value).split())
    for each in dataclasses.fields(kind):
        if not each.name.startswith("_"):
            yield each.name, texts.get(each.name, "")


def _markdown(documented: Any) -> str:
    """Return a docstring, whose sections are in Google's style, as Markdown."""
    text, *sections = re.split(
        r"(?m)^(Args|Returns|Yields|Raises|Attributes|Examples?):\n", inspect.getdoc(documented) or ""
    )
    parts = [text.strip()]
    for heading, indented in zip(sections[::2], sections[1::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if heading.startswith("Example"):
            parts.append(f"```pycon\n{body}\n\n```")
        elif heading in ("Returns", "Yields"):
            parts.append(f"*{heading}:* {body}")
        else:
            parts += [f"*{heading.replace('Args', 'Arguments')}:*", re.sub(r"(?m)^([\w*, ]*\w):", r"- `\1`:", body)]
    return "\n\n".join(parts)


def _class(name: str, kind: type) -> Iterator[str]:
    yield f"### {name}"
    yield _markdown(kind)
    if dataclasses.is_dataclass(kind) and (fields := dict(_fields(kind))):
        yield "Attributes: " + ", ".join(f"`{field}`" for field in fields) + "."
        yield "\n".join(f"- `{field}`: {text}" for field, text in fields.items() if text)
    for member, value in _members(kind).items():
        is_attribute = isinstance(value, property | cached_property)
        title = member if is_attribute else _call(member, getattr(kind, member))
        yield f"**`{name}.{title}`**"
        yield _markdown(getattr(kind, member))


def page() -> str:
    parts = [_INTRODUCTION.strip(), "## Functions"]
    for name, value in _public().items():
        if not inspect.isclass(value):
            parts += [f"### {name}", f"`{_call(name, value)}`", _markdown(value)]
    parts.append("## Classes")
    for name, value in _public().items():
        if inspect.isclass(value):
            parts += _class(name, value)
    return "\n\n".join(filter(None, parts)) + "\n"


def undocumented() -> list[str]:
    """Return the public names, and the methods of public classes, that have no docstring."""
    missing = [name for name, value in _public().items() if not value.__doc__ or value.__doc__.startswith(f"{name}(")]
    for name, kind in _public().items():
        members = _members(kind) if inspect.isclass(kind) else {}
        missing += [f"{name}.{key}" for key, each in members.items() if callable(each) and not each.__doc__]
    return missing


def undescribed() -> list[str]:
    """Return the arguments and results of public calls that their docstrings leave out."""
    calls = {name: value for name, value in _public().items() if not inspect.isclass(value)}
    for name, kind in _public().items():
        if inspect.isclass(kind):
            calls |= {f"{name}.{key}": getattr(kind, key) for key, each in _members(kind).items() if callable(each)}
    missing = []
    for name, call in calls.items():
        text, signature = inspect.getdoc(call) or "", inspect.signature(call)
        for argument in signature.parameters:
            if argument != "self" and not re.search(rf"`{argument}`|^ +[\w*, ]*\b{argument}\b[\w, ]*:", text, re.M):
                missing.append(f"{name}: {argument}")
        if signature.return_annotation not in (None, "None") and not re.search(r"(?i)\b(return|yield)", text):
            missing.append(f"{name}: its result")
    return missing


if __name__ == "__main__":
    with files.replacing(PATH) as stream:
        stream.write(page().encode())
