"""All the commands, under one Typer application."""

from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_group

import quadrat
from quadrat.commands import options
from quadrat.commands.parameters import for_typer, prepare_group

# Each command's module, and its function or its own application there.
_COMMANDS = {
    "run": ("run", "run"),
    "resume": ("run", "resume"),
    "when": ("when", "when"),
    "convert": ("convert", "convert"),
    "identify": ("identify", "identify"),
    "search": ("search", "search"),
    "enumerate": ("enumerate", "enumerate_objects"),
    "survey": ("survey", "survey"),
    "solve": ("solve", "app"),
    "census": ("census", "census"),
    "draw": ("pictures", "draw"),
    "watch": ("pictures", "watch"),
    "plot": ("pictures", "plot"),
    "browse": ("browse", "browse"),
    "view": ("browse", "view"),
    "runs": ("runs", "app"),
    "memo": ("memo", "app"),
    "catalog": ("catalog", "app"),
    "colour": ("colour", "app"),
    "synth": ("synth", "app"),
    "rule": ("rule", "app"),
}
_SPELLINGS = {"color": "colour"}


class LazyGroup(TyperGroup):
    """This group builds only the command that is asked for, since building them all takes longer than many runs."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        name = _SPELLINGS.get(cmd_name, cmd_name)
        if name not in _COMMANDS:
            # Typer suggests the nearest name from among the commands that it holds.
            self.commands = {each: self.get_command(ctx, each) for each in _COMMANDS}
            return None
        module, attribute = _COMMANDS[name]
        found = getattr(import_module(f"quadrat.commands.{module}"), attribute)
        if isinstance(found, typer.Typer):
            found.rich_markup_mode = None
            prepare_group(found)
            group = get_group(found)
            group.name = name
            return group
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name)(for_typer(found))
        return get_command(single)


app = typer.Typer(
    cls=LazyGroup,
    help="Run cellular automata for a very long time, in any of Golly's rules and in colour.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Typer's decorated help shows each flag as if it took a value, `<bool>`.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"quadrat {quadrat.__version__}")
        raise typer.Exit


@app.callback()
@for_typer
def _options(
    path: options.CatalogFile = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass
