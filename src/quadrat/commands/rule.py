"""`quadrat rule`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import quadrat
from quadrat.commands import options, output

app = typer.Typer(help="Show, list and export rules.", no_args_is_help=True)

RuleArgument = Annotated[
    str,
    typer.Argument(metavar="RULE", help="A spelling such as B36/S23, a name, or a rule file.", show_default=False),
]

_NOTATIONS = {
    "Life-like": "B36/S23, 23/36, B2/S34H, B13/S012V",
    "isotropic": "B3/S2-i34q, B2o/S2m34H",
    "MAP": "MAP and 86, 22 or 6 digits of base64",
    "Generations": "345/2/4, B2/S345/C4",
    "Wolfram": "W22",
    "Larger than Life": "R5,C0,M1,S34..58,B34..45,NM, or 5,34,45,34,58",
    "HROT": "R2,C0,S6-9,11,B7-8,NC",
    "marked": "B36/S23History, and Super or Investigator in place of History",
    "alternating": "B3/S1237|B2/S",
    "partitioned": "2PCA4 and sixteen numbers, each after a comma",
    "ETPCA": "ETPCA-0347, and the 255 others",
    "ESPCA": "ESPCA-02c5bf, and the 65,535 others",
    "Margolus": "M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15, or MCell's MS,D0;8;4;...",
    "colour": "Colour_B34S34_Polygon5, Colour_QuadLife_QuadLife",
    "bounded grids": "B3/S23:T30,20, and P, K, C or S in place of T",
}


@app.command()
def show(rule: RuleArgument, rules: options.RuleFolders = None, as_json: options.AsJson = False) -> None:
    """Describe a rule."""
    facts = quadrat.describe_rule(rule, rules=rules or ())
    if as_json:
        output.print_json(asdict(facts))
        return
    groups, names = facts.interchangeable_states, enumerate(facts.state_names or ())
    output.print_fields(
        {
            "name": facts.name,
            "same as": facts.built_in if facts.built_in != facts.name.partition(":")[0] else None,
            "family": facts.family,
            "states": str(facts.states),
            "state names": ", ".join(f"{state} {name}" for state, name in names if name) or None,
            "neighbourhood": facts.neighbourhood,
            "range": str(facts.range) if facts.range > 1 else None,
            "lattice": facts.lattice,
            "grid": facts.grid,
            "symmetries": ", ".join(facts.symmetries),
            "interchangeable": "; ".join(" ".join(map(str, group)) for group in groups) or None,
            "kernel": f"circuit of {facts.gates} operations" if facts.kernel == "circuit" else facts.kernel,
            "digest": facts.digest,
        }
    )


@app.command("list")
def list_(rules: options.RuleFolders = None, as_json: options.AsJson = False) -> None:
    """List the rules that can be given by name."""
    listing = quadrat.list_rules(rules=rules or ())
    if as_json:
        output.print_json([asdict(entry) for entry in listing])
        return
    rows = [(entry.name, entry.rule if entry.rule != entry.name else "", entry.source) for entry in listing]
    output.print_table([("name", "rule", "source"), *rows])
    print("\nThese are spelt out:")
    output.print_table([(f"  {family}", examples) for family, examples in _NOTATIONS.items()])


@app.command()
def export(
    rule: RuleArgument,
    out: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="A file or folder. By default, standard output."),
    ] = None,
    rules: options.RuleFolders = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a rule as a .rule file that Golly runs."""
    exported = quadrat.export_rule(rule, None if out == Path("-") else out, rules=rules or ())
    if as_json:
        output.print_json({key: value for key, value in asdict(exported).items() if value is not None})
    elif exported.file is None:
        print(exported.text, end="")
    else:
        output.print_fields({"name": exported.name, "file": exported.file})
