"""Describing, listing and exporting rules."""

import os
from dataclasses import dataclass
from pathlib import Path

from quadrat import files
from quadrat.rules.circuit import CircuitTooLarge
from quadrat.rules.folders import Folders, user_folders
from quadrat.rules.grid import KINDS
from quadrat.rules.lookup import RuleSpec, load_rule
from quadrat.rules.resolution import known_names
from quadrat.rules.rule import Automaton, Colour, automaton_of, grid_of, name_without_grid
from quadrat.rules.rulefile import golly_name, state_names, write_rule_file


@dataclass(frozen=True)
class RuleDescription:
    """The facts about a rule that `describe_rule` gives."""

    name: str
    states: int
    built_in: str | None
    """The name of the built-in rule that behaves the same, if there is one."""
    family: str
    neighbourhood: str
    range: int
    """How far a cell can affect others in one generation, along either axis."""
    lattice: str
    grid: str | None
    """The bounded grid in words, such as "torus, 30 by 20"."""
    symmetries: tuple[str, ...]
    """The rotations and reflections that the rule respects."""
    interchangeable_states: tuple[tuple[int, ...], ...]
    """The sets of colours that the rule treats alike."""
    kernel: str
    """How a generation is worked out: by a "circuit", from a "table", or by "sums" over a wide neighbourhood."""
    gates: int | None
    """The number of operations in the circuit."""
    palette: tuple[Colour, ...]
    state_names: tuple[str | None, ...] | None
    """What the @NAMES of its file calls each state."""
    digest: str


@dataclass(frozen=True)
class NamedRule:
    """A name that `load_rule` accepts."""

    name: str
    rule: str
    """What the name stands for."""
    source: str
    """Either "built in", or the folder that holds the rule's file."""


@dataclass(frozen=True)
class ExportedRule:
    """A rule as a Golly rule file. It has either `text` or `file`."""

    name: str
    """The name under which Golly finds the rule."""
    states: int
    text: str | None = None
    file: str | None = None


def describe_rule(rule: RuleSpec, *, rules: Folders = ()) -> RuleDescription:
    """Describe a rule.

    Args:
        rule: A spelling such as B36/S23, a name, the path of a rule file, or a `Rule`.
        rules: Further folders in which to look for rule files.

    Returns:
        Its family, lattice, symmetries, palette and digest, among other facts.

    Raises:
        RuleError: The rule is misspelt, can't be found, or is in a family that Quadrat doesn't run.

    Example:
        >>> quadrat.describe_rule("StarWars").family
        'Generations'
    """
    found = load_rule(rule, rules=rules)
    automaton = automaton_of(found)
    grid = grid_of(found)
    kernel, gates = _kernel(automaton)
    return RuleDescription(
        name=found.name,
        states=found.states,
        built_in=automaton.name,
        family=automaton.family,
        neighbourhood=automaton.neighbourhood.name,
        range=automaton.radius,
        lattice=automaton.lattice,
        grid=f"{KINDS[grid.kind]}, {grid.width or 'infinite'} by {grid.height or 'infinite'}" if grid else None,
        symmetries=tuple(symmetry.name for symmetry in automaton.symmetries),
        interchangeable_states=_orbits(found.states, automaton.recolourings),
        kernel=kernel,
        gates=gates,
        palette=found.palette,
        state_names=state_names(found),
        digest=found.digest,
    )


def list_rules(*, rules: Folders = ()) -> list[NamedRule]:
    """List the rules that can be given by name.

    Args:
        rules: Further folders in which to look for rule files.

    Returns:
        The rules in those folders, the built-in ones and Golly's. A name is listed once, with the source that it is
        taken from.

    Raises:
        RuleError: One of the folders doesn't exist.
    """
    return [NamedRule(name, spelling, source) for name, spelling, source in known_names(user_folders(rules))]


def export_rule(rule: RuleSpec, output: str | os.PathLike[str] | None = None, *, rules: Folders = ()) -> ExportedRule:
    """Write a rule as a `.rule` file that Golly runs.

    Args:
        rule: A spelling such as B36/S23, a name, the path of a rule file, or a `Rule`.
        output: A file or a folder. Without it nothing is written.
        rules: Further folders in which to look for rule files.

    Returns:
        The name under which Golly finds the rule, with the file's path or else its text.

    Raises:
        RuleError: The rule can't be found, or no rule file can hold it.
        QuadratError: The file can't be written.

    Example:
        >>> quadrat.export_rule("QuadLife").text.splitlines()[0]
        '@RULE QuadLife'
    """
    found = load_rule(rule, rules=rules)
    name = golly_name(name_without_grid(found))
    if output is None:
        return ExportedRule(name, found.states, text=write_rule_file(found, name))
    path = Path(output)
    if path.is_dir():
        path /= f"{name}.rule"
    # Golly finds a rule by its file's name, and insists that the @RULE line agrees.
    name = golly_name(path.stem)
    text = write_rule_file(found, name)
    with files.replacing(path) as stream:
        stream.write(text.encode())
    return ExportedRule(name, found.states, file=str(path))


def _kernel(automaton: Automaton) -> tuple[str, int | None]:
    if automaton.sums:
        return "sums", None
    try:
        return "circuit", max(phase.circuit().size for phase in (automaton.emulator or automaton).phases)
    except CircuitTooLarge:
        return "table", None


def _orbits(states: int, permutations: tuple[tuple[int, ...], ...]) -> tuple[tuple[int, ...], ...]:
    """Return the sets of states that the permutations take to one another."""
    orbits = {state: {state} for state in range(states)}
    for permutation in permutations:
        for state, image in enumerate(permutation):
            merged = orbits[state] | orbits[image]
            orbits |= dict.fromkeys(merged, merged)
    return tuple(sorted({tuple(sorted(orbit)) for orbit in orbits.values() if len(orbit) > 1}))
