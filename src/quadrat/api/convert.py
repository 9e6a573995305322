"""`quadrat.convert`: from one file or format to another."""

import os
from typing import IO, cast

from quadrat import files
from quadrat.api import save
from quadrat.api.load import load, load_all
from quadrat.api.run import RunResult, result_of
from quadrat.errors import warn
from quadrat.formats.arguments import PatternSpec
from quadrat.hashlife import algebra, construction, quadtree
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, checked_box, make_pattern, notes_of, tree_of
from quadrat.rules.lookup import Folders, RuleSpec, load_rule
from quadrat.rules.rule import automaton_of, unmarked_rule


def convert(
    pattern: Pattern | PatternSpec,
    out: str | os.PathLike[str] | IO[bytes],
    *,
    format: str | None = None,
    all: bool = False,
    rule: RuleSpec | None = None,
    rules: Folders = (),
    region: Box | None = None,
    strip_marks: bool = False,
    embed_rule: bool = False,
) -> RunResult | list[RunResult]:
    """Write a pattern in another format.

    Args:
        pattern: A pattern, or anything that `load` takes.
        out: A path or a binary stream.
        format: The format, in place of the one that the path's suffix stands for. A stream gets RLE.
        all: Whether to take every pattern of a collection or zip.
        rule: A rule to use in place of the pattern's own.
        rules: Further folders in which to look for rule files.
        region: The x, y, width and height of a box to which each pattern is cropped.
        strip_marks: Whether to take a History, Super or Investigator pattern to the two-state rule under it.
        embed_rule: Whether to put the rule's file after an RLE.

    Returns:
        A summary of what was written, like that of a run of no generations. With `all`, a list of them.

    Raises:
        QuadratError: As in `load` and `save`.

    Example:
        >>> quadrat.convert("gosper-gun", "block.cells", region=(0, 0, 10, 9)).population
        4
    """
    path = None if hasattr(out, "write") else save.checked_path(out)
    chosen = save.choose_format(path, format, embed_rule)
    box = None if region is None else checked_box(region)
    if path:
        files.check_writable(path)
    if isinstance(pattern, Pattern):
        found = [pattern if rule is None else pattern.with_rule(load_rule(rule, rules=rules))]
    elif all:
        found = list(load_all(pattern, rule=rule, rules=rules))
    else:
        found = [load(pattern, rule=rule, rules=rules)]
    if box:
        found = [each.cropped(*box) for each in found]
    if strip_marks:
        found = [_without_marks(each) for each in found]
    if path:
        save.save(found, path, format=format, embed_rule=embed_rule)
    else:
        save.write(found, chosen, cast(IO[bytes], out), [], embed_rule)
    results = [result_of(each, 0.0) for each in found]
    return results if all else results[0]


def _without_marks(pattern: Pattern) -> Pattern:
    plain = unmarked_rule(pattern.rule)
    if plain is None:
        return pattern
    tree, states = tree_of(pattern), automaton_of(pattern.rule).unmarked_states
    with tree.universe.working():
        if algebra.recoloured(tree, [int(state is None) for state in states]).root:
            warn(f"some cells are in states of {pattern.rule} that change the evolution; they are left out")
        layers = quadtree.layers_of(algebra.recoloured(tree, [state or 0 for state in states]))
    return make_pattern(
        plain, lambda universe: construction.from_layers(universe, layers), pattern.generation, notes_of(pattern)
    )
