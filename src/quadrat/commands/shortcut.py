"""Running a plainly written `quadrat run` without Typer.

The options are read from the command's own annotations, as Typer reads them. Anything else is left to Typer: help,
mistakes, and spellings such as `-g4`.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from quadrat.commands.parameters import Argument, Option

_UNDERSTOOD_SETTINGS = {"help", "metavar", "show_default", "parser", "callback", "min"}


class _NotPlain(Exception):
    """Typer must read this command line."""


def ran(words: list[str]) -> bool:
    """Run the command if it is a plain `run`, and return whether it was."""
    # On Windows, Typer does the shell's job of expanding wildcards.
    if words[:1] != ["run"] or sys.platform == "win32":
        return False
    from quadrat.commands.run import run

    try:
        run(**arguments_for(run, words[1:]))
        # A failure to write must come out now, while it can still be reported.
        sys.stdout.flush()
    except _NotPlain:
        return False
    except Exception as error:
        import typer

        # A command finds a misuse before it does anything, so Typer can meet it again and show it.
        if isinstance(error, typer.BadParameter):
            return False
        raise
    return True


def arguments_for(command: Callable[..., None], words: list[str]) -> dict[str, Any]:
    """Return the keyword arguments that some words give a command, which has one argument and any options."""
    annotations = {name: each for name, each in command.__annotations__.items() if name != "return"}
    declared: dict[str, Option] = {name: each.__metadata__[0] for name, each in annotations.items()}
    (argument,) = (name for name, each in declared.items() if isinstance(each, Argument))
    names = {
        flag: name
        for name, each in declared.items()
        if name != argument
        for flag in each.flags or ["--" + name.replace("_", "-")]
    }
    values: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        name = names.get(word) if word.startswith("-") and word != "-" else argument
        if name is None:
            raise _NotPlain
        kind = annotations[name].__origin__
        if kind is bool:
            values[name] = True
            continue
        text = word if name == argument else next(rest, None)
        if text is None or (name == argument and name in values):
            raise _NotPlain
        if kind == list[Path] | None:
            values.setdefault(name, []).append(Path(text))
        else:
            values[name] = _value(text, kind, declared[name].settings)
    if argument not in values:
        raise _NotPlain
    for name, value in values.items():
        if callback := declared[name].settings.get("callback"):
            values[name] = callback(value)
    return values


def _value(text: str, kind: Any, settings: dict[str, Any]) -> Any:
    if not settings.keys() <= _UNDERSTOOD_SETTINGS:
        raise _NotPlain
    if "parser" in settings:
        return settings["parser"](text)
    # The first of `int | None` is the type that a given value has.
    kind, *_ = get_args(kind) or [kind]
    if kind in (str, Path):
        return kind(text)
    if kind is int and text.isdecimal() and int(text) >= settings.get("min", 0):
        return int(text)
    raise _NotPlain
