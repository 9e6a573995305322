"""`quadrat synth`"""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output, patterns
from quadrat.commands.colour import coloured, runs_of
from quadrat.commands.imports import print_import, summing_up

app = typer.Typer(help="Build objects from gliders, in any colours.", no_args_is_help=True)

_SAMPLED = "there were too many colourings or arrangements to try, so the known steps may do better"


@app.command()
def find(
    pattern: options.PatternArgument,
    colours: Annotated[
        int | None, typer.Option("--colours", "--colors", metavar="K", help="In any K colours, not in its own.")
    ] = None,
    search: Annotated[
        float | None,
        typer.Option(parser=options.duration, metavar="TIME", help="First search for up to this long, like 5m."),
    ] = None,
    predecessors: Annotated[
        list[str] | None,
        typer.Option(
            "--predecessor", metavar="PATTERN", help="Search back from this, which becomes it. May be repeated."
        ),
    ] = None,
    workers: options.WorkerCount = None,
    alternatives: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="Also give up to N more, with other last steps.")
    ] = 0,
    out: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write it as one sheet.")] = None,
    folder: Annotated[Path | None, typer.Option("--steps", metavar="DIR", help="Write each step as a file.")] = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Give the cheapest known recipe for an object, a constellation or an active pattern, in its colours."""
    patterns.check_destination(out, None, as_json)
    wanted = coloured(pattern, rule, rules)
    earlier = [coloured(each, rule, rules) for each in predecessors or ()]
    with quadrat.open_catalog(path) as catalog, output.progress_bar("searching") as progress:
        recipe = catalog.recipe(
            wanted,
            colours=colours,
            alternatives=alternatives,
            search=search,
            predecessors=earlier,
            workers=workers,
            progress=progress,
        )
    if not recipe.exhaustive:
        output.warning(_SAMPLED)
    if search and recipe.cost and recipe.unsearchable and not recipe.cost_proved:
        output.warning(f"no salvos were searched for a cheaper recipe, since {recipe.unsearchable}")
    if recipe.pattern and out:
        patterns.write([recipe.pattern], out, None, embed_rule=out.suffix.lower() == ".rle")
    if recipe.steps and folder:
        folder.mkdir(parents=True, exist_ok=True)
        for number, step in enumerate(recipe.steps, 1):
            quadrat.save(step.pattern, folder / f"step-{number:02}.rle", embed_rule=True)
    if as_json:
        output.print_json(recipe)
    elif recipe.impossible:
        print(f"It can't be done, since {recipe.impossible}.")
    elif recipe.cost is None:
        _print_nearest(recipe)
        if recipe.missing:
            print("\nThese parts of it have no recipe. Give each to `synth find --search 5m`:\n")
            print("\n".join(map(runs_of, recipe.missing)))
        elif recipe.unsearchable:
            print(f"\nSalvos can't be searched for it, since {recipe.unsearchable}.")
        else:
            print(f"\nThe same command {'again goes on searching' if search else 'with --search 5m looks for one'}.")
    elif out != patterns.STANDARD_OUTPUT:
        _print_steps("Cheapest possible" if recipe.cost_proved else "Cheapest known", recipe.cost, recipe.steps)
        for number, alternative in enumerate(recipe.alternatives, 1):
            _print_steps(f"Alternative {number}", alternative.cost, alternative.steps)


def _print_steps(title: str, cost: int, steps: "tuple[quadrat.RecipeStep, ...]") -> None:
    print(f"#C {title}: {cost} glider{'' if cost == 1 else 's'}.")
    print("\n".join(step.rle for step in steps))


def _print_nearest(recipe: "quadrat.Recipe") -> None:
    if not recipe.nearest:
        print("None known.")
        return
    print("None known. The nearest colourings that are:\n")
    rows = [(each.differing, each.cost, runs_of(each.rle)) for each in recipe.nearest]
    output.print_columns(["cells differing", "known cost", "cells"], rows)


@app.command()
def table(
    pattern: options.PatternArgument,
    colours: options.ColourCount = None,
    known: Annotated[bool, typer.Option("--known", help="Leave out those that have no recipe.")] = False,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """List every colouring of an object with its cost. The rule defaults to QuadLife."""
    shape = coloured(pattern, rule, rules)
    with quadrat.open_catalog(path) as catalog:
        rows = catalog.recipe_table(shape, colours=colours, known=known)
    if as_json:
        output.print_json_list(rows)
        return
    if rows:
        cells = [(row.colours, row.cost or "-", runs_of(row.rle)) for row in rows]
        output.print_columns(["colours", "known cost", "cells"], cells)
        print()
    of_all = "" if known else f" of {len(rows):,}"
    if known:
        # Where there are too many colourings to count, the known ones can still be listed.
        with suppress(quadrat.LimitError):
            of_all = f" of {quadrat.count_colourings(shape, colours=colours).count:,}"
    print(f"{sum(row.cost is not None for row in rows):,}{of_all} have a known recipe.")


@app.command()
def components(
    largest: Annotated[
        int, typer.Option("--max-population", min=1, max=100, metavar="N", help="Of the still lifes to try.")
    ] = 24,
    rule: Annotated[str, typer.Option("--rule", metavar="RULE")] = "Life",
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Reuse each stored step on every still life that has the corner it works on."""
    with quadrat.open_catalog(path) as catalog, output.progress_bar("applying") as progress:
        result = catalog.apply_components(
            max_population=largest,
            rule=rule,
            rules=rules or (),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    output.print_counts(asdict(result), as_json)


@app.command("import")
def import_(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Shinjuku .sjk, lists of collisions, RLE sheets, folders or zips."),
    ],
    workers: options.WorkerCount = None,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay and store the steps in some files."""
    with (
        quadrat.open_catalog(path) as catalog,
        summing_up(catalog, as_json),
        output.progress_bar("importing") as progress,
    ):
        report = catalog.import_steps(paths, rule=rule, rules=rules or (), workers=workers, progress=progress)
    print_import(report, as_json)


@app.command()
def search(
    gliders: Annotated[int, typer.Option(min=1, max=12, metavar="N", help="In each collision.")] = 2,
    target: Annotated[
        str | None, typer.Option("--input", metavar="PATTERN", help="Aim them at this still life or oscillator.")
    ] = None,
    random: Annotated[
        int | None,
        typer.Option(
            "--collisions", parser=options.count, metavar="N", help="Try N random ones, not all in the window."
        ),
    ] = None,
    symmetric: Annotated[bool, typer.Option("--symmetric", help="Make half of them the image of the others.")] = False,
    seed: Annotated[str, typer.Option(metavar="TEXT", help="Of the random ones.")] = "0",
    window: Annotated[int, typer.Option(min=1, max=100, metavar="W", help="Lanes within W, and times within 8W.")] = 6,
    wanted: Annotated[
        list[str] | None,
        typer.Option("--want", metavar="PATTERN", help="Keep only steps that make this. May be repeated."),
    ] = None,
    largest: Annotated[
        int, typer.Option("--max-population", min=1, max=1000, metavar="N", help="Of what is kept.")
    ] = 24,
    constellations: Annotated[bool, typer.Option("--constellations", help="Keep those too.")] = False,
    rule: Annotated[str, typer.Option("--rule", metavar="RULE")] = "Life",
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Collide gliders, and store the steps that make something new. The same command continues a search."""
    if symmetric and (random is None or target or gliders < 2):
        raise typer.BadParameter("--symmetric needs --collisions and at least two gliders, and takes no --input")
    chosen = quadrat.load_rule(rule, rules=rules or ())
    with quadrat.open_catalog(path) as catalog, output.status_line() as show:
        pace = output.Pace()

        def watch(now: "quadrat.CollisionResult") -> None:
            show(f"{now.collisions:,} of {now.total:,} collisions  {pace.text(now.collisions, now.total)}")

        try:
            result = catalog.search_steps(
                gliders=gliders,
                input=quadrat.load(target, rule=chosen) if target else None,
                collisions=random,
                symmetric=symmetric,
                seed=seed,
                window=window,
                want=[quadrat.load(each, rule=chosen) for each in wanted or ()],
                max_population=largest,
                constellations=constellations,
                rule=chosen,
                workers=workers,
                scheduler=scheduler,
                watch=watch,
            )
        except KeyboardInterrupt:
            show("")
            print("To go on, give the same command.", file=sys.stderr)
            raise
    if as_json:
        output.print_json(result)
        return
    counts = {"collisions": result.collisions, "added": result.added, "multicolour": result.multicolour}
    output.print_fields({label: f"{count:,}" for label, count in (counts | {"products": len(result.products)}).items()})
