"""`quadrat identify`"""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat import files
from quadrat.commands import catalogs, options, output
from quadrat.commands.properties import print_properties
from quadrat.properties import DEFAULT_MAX_GENERATION
from quadrat.rules.rule import automaton_of


def identify(
    pattern: options.PatternArgument,
    period: Annotated[
        int | None, typer.Option(parser=options.count, metavar="P", help="A period that it may have, to check first.")
    ] = None,
    max_generation: options.MaxGeneration = DEFAULT_MAX_GENERATION,
    time_limit: Annotated[
        float, typer.Option(parser=options.duration, metavar="TIME", help="Give up after this long, like 90s or 2h.")
    ] = 50,
    add: Annotated[bool, typer.Option("--add", help="Store it in the catalog.")] = False,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="With --add, the name to give it.")] = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Say what a pattern is, what becomes of it, and whether it is known."""
    if name is not None and not add:
        raise typer.BadParameter("--name needs --add")
    start = quadrat.load(pattern, rule=rule, rules=rules or ()).described(name=name)
    source = Path(pattern).name if files.is_file(Path(pattern)) else "added"
    # Until there is a catalog, the starter one answers just as well and sooner.
    with quadrat.open_catalog(path, read_only=not add) if add or catalogs.exists(path) else nullcontext() as catalog:
        with output.progress_bar("identifying") as progress:
            found = quadrat.identify(
                start,
                period=period,
                max_generation=max_generation,
                time_limit=time_limit,
                catalog=catalog,
                add=add,
                source=source,
                watch=progress,
            )
        if as_json:
            output.print_json(found)
            return
        # Where marks were looked through, the objects are those of the plain rule.
        its_rule = found.rule if found.note and found.rule != start.rule.name else start.rule
        print_properties(found, partial(quadrat.name_of, rule=its_rule, catalog=catalog))
    # The catalog takes neither bounded grids nor Margolus rules.
    if start and not (start.rule.bounded or automaton_of(start.rule).has_blocks):
        print(f"\n{output.printable(_verdict(found, add))}")
    if found.one_of:
        print(_place_in_class(found))


def _place_in_class(found: "quadrat.Identity") -> str:
    noun = f"{found.structure} {'still life' if found.period == 1 else f'period-{found.period} oscillator'}"
    which = f"the only {noun}" if found.one_of == 1 else f"one of the {found.one_of:,} {noun}s"
    return f"It is {which} of {found.population} {'cell' if found.population == 1 else 'cells'}."


def _verdict(found: "quadrat.Identity", added: bool) -> str:
    if found.known or added:
        return f"{'Known' if found.known else 'Added'}{f', as entry {found.id}' if found.id else ''}."
    if found.known_in:
        names = {each.rule: each.name for each in reversed(quadrat.list_rules()) if each.source == "built in"}
        where = ", ".join(names.get(rule, rule) for rule in found.known_in[:5])
        return f"{found.name or 'The same object'}, known in {where}; --add stores it in this rule."
    return "Not in the catalog; --add stores it."
