"""Declaring a command's parameters as Typer does, but without importing it, which takes a quarter of a short run."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

if TYPE_CHECKING:
    import typer

Command = TypeVar("Command", bound=Callable[..., Any])


class Option:
    """An option holds what `typer.Option` would be given in an annotation."""

    def __init__(self, *flags: str, **settings: Any) -> None:
        self.flags, self.settings = flags, settings


class Argument(Option):
    """An argument holds what `typer.Argument` would be given."""


def misused(message: str) -> Exception:
    """Return the error for a command line that makes no sense, which Typer shows with the command's usage."""
    import typer

    return typer.BadParameter(message)


def for_typer(command: Command) -> Command:
    """Add Typer's form of each of our options and arguments to a function's annotations, and return the function."""
    import typer

    for name, annotation in command.__annotations__.items():
        match getattr(annotation, "__metadata__", ()):
            case [Option() as ours]:
                declare = typer.Argument if isinstance(ours, Argument) else typer.Option
                command.__annotations__[name] = Annotated[annotation, declare(*ours.flags, **ours.settings)]
    return command


def prepare_group(group: "typer.Typer") -> None:
    """Call `for_typer` on all the functions of a group of commands."""
    for each in (*group.registered_commands, group.registered_callback):
        if each and each.callback:
            for_typer(each.callback)
    for inner in group.registered_groups:
        if inner.typer_instance:
            prepare_group(inner.typer_instance)
