"""Every command, in one rule of every family, either works or refuses with an error that names the rule."""

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import quadrat
from quadrat.commands.app import app
from quadrat.rules.rule import automaton_of

RULES = {
    "life-like": "B36/S23",
    "isotropic": "B3/S2-i34q",
    "hexagonal": "B2/S34H",
    "generations": "345/2/4",
    "b0": "B0123478/S01234678",
    "wolfram": "W30",
    "table": "WireWorld",
    "history": "LifeHistory",
    "super": "LifeSuper",
    "von-neumann": "JvN29",
    "colour": "QuadLife",
    "etpca": "ETPCA-0347",
    "partitioned": "PCA_4",
    "espca": "ESPCA-01c5ef",
    "margolus": "BBM",
    "alternating": "B3/S23|B3/S238",
    "larger-than-life": "R2,C2,S6-9,B7-8,NM",
    "torus": "B3/S23:T12,12",
}
# P stands for a small pattern, and R for the rule's name. Limits are low, since in many rules nothing settles.
COMMANDS = [
    "run P -g 5 --rule R",
    "run P -g 5 --rule R --save saved",
    "resume saved --to 7",
    "runs list",
    "runs show saved",
    "runs prune saved",
    "when P --rule R --population-above 9 -g 20",
    "convert P out.mc --rule R",
    "identify P --rule R --max-generation 64",
    "identify P --rule R --max-generation 64 --add",
    "draw P --rule R -g 2",
    "draw P --rule R -g 2 -o out.svg",
    "watch P --rule R -g 1 --fps 100",
    "plot P --rule R -g 3 -o out.csv",
    "rule show R",
    "rule export R -o out.rule",
    "search oscillator --rows 1 --cols 2 --rule R --workers 1",
    "census --soups 1 --rule R --workers 1 --max-generation 64",
    "enumerate still-life --cells 4 --rule R --workers 1",
    "survey --rule R --particles 1 --workers 1",
    "solve still-life --rows 2 --cols 2 --rule R --workers 1",
    "solve oscillator --period 2 --rows 2 --cols 2 --rule R --workers 1",
    "solve spaceship --speed c/2 --rows 2 --cols 2 --rule R --workers 1",
    "solve predecessor P --rule R --workers 1",
    "solve rule P --rule R --rows 2 --cols 2 --workers 1",
    "solve catalyst P --with P --rule R -g 4 --workers 1",
    "colour count P --rule R",
    "colour list P --rule R",
    "colour periods P --rule R",
    "colour blend P --rule R -g 2",
    "synth find P --rule R",
    "synth table P --rule R",
    "synth components --rule R --max-population 4 --workers 1",
    "catalog import out.mc --workers 1 --max-generation 64",
    "synth search --gliders 2 --rule R --workers 1 --collisions 1",
    "synth import steps.sjk --rule R --workers 1",
    "catalog show P --rule R",
    "catalog edit P --rule R --note noted",
    "catalog query --rule R",
    "catalog query --works-in R --period 3",
    "catalog records --rule R",
    "catalog export out.jsonl --rule R",
    "catalog delete P --rule R",
    "runs delete saved",
]
# These refusals are answers about the pattern, whatever its rule.
ABOUT_THE_PATTERN = ("is not in the catalog", "its shape must be a still life")
# These take no rule, only compare stored counts, or serve pages, which have tests of their own.
LEFT_OUT = {
    "browse",
    "view",
    "rule list",
    "memo show",
    "memo clear",
    *(f"catalog {name}" for name in ("compare", "merge", "merge-discoverers", "imports", "undo", "check", "stats")),
}


def names_of(group):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if hasattr(command, "list_commands"):
            yield from (f"{name} {inner}" for inner in names_of(command))
        else:
            yield name


def test_no_command_is_forgotten():
    untried = {
        name for name in names_of(get_command(app)) if not any(f"{line} ".startswith(f"{name} ") for line in COMMANDS)
    }
    assert untried == LEFT_OUT


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::quadrat.errors.QuadratWarning")
@pytest.mark.parametrize("family", RULES)
def test_a_command_works_or_refuses_by_name(family, catalog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUADRAT_CATALOG", str(catalog.path))
    (tmp_path / "steps.sjk").write_text(">8 0///6 -2>xs6_696\n")
    rule = RULES[family]
    names = {rule, automaton_of(quadrat.load_rule(rule)).name or rule, *ABOUT_THE_PATTERN}
    faults = []
    for line in COMMANDS:
        words = [{"P": "2A$2A!", "R": rule}.get(word, word) for word in line.split()]
        done = CliRunner().invoke(app, words)
        is_refused = isinstance(done.exception, quadrat.QuadratError) and any(
            name in str(done.exception) for name in names
        )
        if done.exit_code and not is_refused:
            faults.append(f"{line}: {done.exception!r} {done.stderr}")
    assert not faults, "\n".join(faults)
