"""`quadrat survey`"""

from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.searching import resumable


def survey(
    particles: Annotated[int, typer.Option(metavar="N", help="The most particles in a seed.")],
    radius: Annotated[int, typer.Option(metavar="R", help="How far they are from its centre, in cells' sides.")] = 2,
    symmetry: Annotated[str, typer.Option(metavar="NAME", help="C1; C3 on triangles; C2 or C4 on squares.")] = "C1",
    ships: Annotated[bool, typer.Option("--ships", help="Look only for spaceships.")] = False,
    max_period: Annotated[int, typer.Option(parser=options.count, metavar="P", help="The longest period.")] = 20_000,
    max_particles: Annotated[int, typer.Option(metavar="M", help="The most particles in any phase.")] = 100,
    rule: Annotated[str, typer.Option("--rule", metavar="RULE", help="An ETPCA or ESPCA.")] = "ETPCA-0347",
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find every object of an ETPCA or ESPCA that has a phase of a few particles. Finds go into the catalog."""
    with resumable(), quadrat.open_catalog(path) as catalog, output.progress_bar("surveying") as progress:
        result = catalog.survey(
            particles=particles,
            radius=radius,
            symmetry=symmetry,
            ships=ships,
            max_period=max_period,
            max_particles=max_particles,
            rule=rule,
            rules=rules or (),
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    if as_json:
        output.print_json(result)
        return
    found = f"{result.count:,} strict {'spaceship' if ships else 'object'}{'' if result.count == 1 else 's'}"
    limits = f"period {max_period:,}, {max_particles} particles and {result.bounds['max_width']} squares across"
    print(f"The {result.total:,} seeds hold {found}, of up to {limits}.")
    if not result.complete:
        print("Some were deleted from the catalog meanwhile. To bring them back, give the same command again.")
    elif result.count:
        print(f"The catalog has them all, and {result.new:,} {'is' if result.new == 1 else 'are'} new.")
        print("To list them: quadrat catalog query --where source=survey --sort -id")
