"""`quadrat solve rule`"""

from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output
from quadrat.commands.searching import Limit, keywords, listed, print_cap

# A pattern that is typed as bare RLE needs a rule that has its states.
_A_RULE_OF = {"etpca": "ETPCA-0347", "espca": "ESPCA-02c5bf"}


def solve_rule(
    pattern: options.PatternArgument,
    rows: Annotated[int, typer.Option(metavar="R", help="The most rows in any phase.", show_default=False)],
    cols: Annotated[int, typer.Option(metavar="C", help="The most columns.", show_default=False)],
    max_period: Annotated[
        int | None, typer.Option(parser=options.count, metavar="P", help="The longest period. By default 10,000.")
    ] = None,
    speed: Annotated[
        str | None, typer.Option("--speed", metavar="SPEED", help="Only this speed, like c/5. It is not reduced.")
    ] = None,
    family: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="isotropic, life-like, etpca or espca. By default as the pattern suits."),
    ] = None,
    limit: Limit = 0,
    rule: options.RuleOverride = None,
    rules: options.RuleFolders = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    path: options.CatalogFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Find every range of rules in which a pattern is an oscillator or a spaceship."""
    asked = keywords(locals())
    its_rule = asked.pop("rule", _A_RULE_OF.get(str(family).lower()))
    asked["pattern"] = quadrat.load(pattern, rule=its_rule, rules=asked.pop("rules", ()))
    result = listed(quadrat.Catalog.solve_rule, path, asked)
    if as_json:
        output.print_json(result)
        return
    if result.finds:
        table = [[each.period, each.displacement, each.min_rule, each.max_rule] for each in result.finds]
        output.print_columns(["period", "displacement", "min rule", "max rule"], table)
        print(f"\nFound {len(result.finds):,}.")
    print_cap(result.capped_at)
    if result.complete:
        bounds = result.bounds
        motion = f"at {output.printable(speed)}" if speed else f"up to period {bounds['max_period']:,}"
        where = f"in {cols} columns and {rows} rows, {motion}, in {bounds['family']} rules with an empty background"
        print(f"There is {'no other' if result.finds else 'none'} {where}. The search is complete.")
