"""Writing patterns: choosing the format, and saying what it can't hold."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from quadrat import files
from quadrat.counts import format_size
from quadrat.errors import FormatError, LimitError, QuadratError, RuleError, quoted, warn
from quadrat.formats import cellarray, life105, life106, macrocell, plaintext, rle
from quadrat.formats.sheet import sheet_of
from quadrat.hashlife.leaves import highest_state
from quadrat.hashlife.pattern import Pattern, pattern_layers
from quadrat.rules.folders import DiskFolder, RuleFolder
from quadrat.rules.lookup import defined_rule, find_rule
from quadrat.rules.rule import Rule, automaton_of, file_text_of, grid_of, name_without_grid, on_grid
from quadrat.rules.rulefile import definition, golly_name, write_rule_file


class Writer(NamedTuple):
    """A format that can be written."""

    title: str
    suffixes: tuple[str, ...]
    write: Callable[[Pattern], Iterable[str]]
    holds: set[str]
    """Which of states, rule, generation and position it holds. Only Quadrat reads a `noted rule` back."""


def _write_apgcode(pattern: Pattern) -> Iterator[str]:
    from quadrat.analysis.analyse import analyse

    found = analyse(pattern).identity
    if found.apgcode is None:
        why = found.limit or f"only a still life, oscillator or spaceship has one, and its kind is {found.kind}"
        raise FormatError(f"the pattern has no apgcode: {why}")
    yield found.apgcode + "\n"


_ALL = {"states", "rule", "generation", "position"}
_IN_CELLARRAY = {"noted rule", "generation", "position"}
FORMATS = {
    "rle": Writer("RLE", (".rle",), rle.write, _ALL),
    "macrocell": Writer("macrocell", (".mc",), macrocell.write, _ALL),
    "plaintext": Writer("plaintext", (".cells", ".txt"), plaintext.write, {"noted rule"}),
    "life105": Writer("Life 1.05", (".lif", ".life", ".lif105"), life105.write, {"rule", "position"}),
    "life106": Writer("Life 1.06", (".lif106", ".life106"), life106.write, {"position"}),
    "apgcode": Writer("an apgcode", (".apgcode", ".apg"), _write_apgcode, {"states"}),
    "cellarray": Writer("CellArray", (".cellarray", ".ca"), cellarray.write, _IN_CELLARRAY),
    "cellarray-xml": Writer("CellArray", (".xml",), cellarray.write_xml, _IN_CELLARRAY),
    "sheet": Writer("a sheet", (), rle.write, _ALL),
}


def save(
    pattern: Pattern | Iterable[Pattern],
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    embed_rule: bool = False,
) -> None:
    """Write a pattern to a file, or several as a collection. The file is replaced whole or not at all.

    Args:
        pattern: A pattern, or several.
        path: The file. A name that ends in `.gz` is compressed.
        format: The format, in place of the one that the path's suffix stands for. "sheet" lays the patterns side by
            side in one RLE, each labelled with its name.
        embed_rule: Whether to put the rule's file after an RLE, so that Golly 5 can run a rule that it doesn't know.

    Raises:
        FormatError: There is no such format, or it would lose some of the pattern's states.
        LimitError: The pattern is too large for the format. Macrocell holds any.
        QuadratError: The file can't be written.

    Example:
        >>> quadrat.save(quadrat.load("glider"), "glider.mc")
        >>> quadrat.load("glider.mc").name
        'Glider'
    """
    path, patterns = checked_path(path), _listed(pattern)
    chosen = choose_format(path, format, embed_rule)
    with files.replacing_zipped(path) as stream, files.naming(path):
        write(patterns, chosen, stream, [DiskFolder(path.parent)], embed_rule)
    if embed_rule and path.suffix.lower() == ".gz":
        warn(f"{path}: Golly looks for a rule only in a file that isn't compressed")


def dumps(pattern: Pattern | Iterable[Pattern], *, format: str = "rle", embed_rule: bool = False) -> str:
    """Return the text that `save` would write.

    Args:
        pattern: A pattern, or several.
        format: The format.
        embed_rule: Whether to put the rule's file after an RLE.

    Raises:
        FormatError: There is no such format, or it would lose some of the pattern's states.
        LimitError: The pattern is too large for the format.

    Example:
        >>> print(quadrat.dumps(quadrat.load("xp2_7")), end="")
        x = 1, y = 3, rule = B3/S23
        o$o$o!
    """
    return "".join(_texts(_listed(pattern), choose_format(None, format, embed_rule), [], embed_rule))


def checked_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise QuadratError(f"a file is given as a path, not as {type(path).__name__}")
    return Path(path)


def _listed(pattern: Pattern | Iterable[Pattern]) -> list[Pattern]:
    patterns = list(pattern) if isinstance(pattern, Iterable) else [pattern]
    if not patterns or not all(isinstance(each, Pattern) for each in patterns):
        raise QuadratError("give a Pattern to write, or a collection of at least one")
    return patterns


def choose_format(path: Path | None, name: str | None, embed_rule: bool = False) -> Writer:
    chosen = _format_of(path, name)
    if embed_rule and chosen.write is not rle.write:
        raise FormatError(f"only RLE can carry a rule's file, and this would be {chosen.title}", option="embed_rule")
    return chosen


def _format_of(path: Path | None, name: str | None) -> Writer:
    if name is not None:
        for key, known in FORMATS.items():
            if name.lower() == key or f".{name.lower()}" in known.suffixes:
                return known
        raise FormatError(f"there is no format {quoted(name)} to write; there are {', '.join(FORMATS)}")
    if path is None:
        return FORMATS["rle"]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for known in FORMATS.values():
        if suffix in known.suffixes:
            return known
    suffixes = ", ".join(known.suffixes[0] for known in FORMATS.values() if known.suffixes)
    raise FormatError(f"{path}: its suffix names no format that can be written; use one of {suffixes}", option="format")


def write(
    patterns: Sequence[Pattern],
    chosen: Writer,
    stream: IO[bytes],
    folders: Sequence[RuleFolder],
    embed_rule: bool = False,
) -> None:
    size = 0
    for text in _texts(patterns, chosen, folders, embed_rule):
        size += stream.write(text.encode())
        # Macrocell is the last resort of a long run, so it is written even if it can't be read back.
        if size > files.MAX_TEXT_BYTES and chosen.write is not macrocell.write:
            raise LimitError(f"it would pass the limit of {format_size(files.MAX_TEXT_BYTES)}; save it as macrocell")
    if size > files.MAX_TEXT_BYTES:
        warn(f"the file holds more than the {format_size(files.MAX_TEXT_BYTES)} that Quadrat reads; Golly can open it")


def _texts(
    patterns: Sequence[Pattern], chosen: Writer, folders: Sequence[RuleFolder], embed_rule: bool
) -> Iterator[str]:
    if chosen is FORMATS["sheet"]:
        patterns = [sheet_of(patterns)]
    if embed_rule:
        filed = {name: _as_file(rule) for name, rule in {each.rule.name: each.rule for each in patterns}.items()}
        patterns = [each.with_rule(rule) if (rule := filed[each.rule.name]) else each for each in patterns]
    losses = dict.fromkeys(loss for pattern in patterns for loss in _losses(pattern, chosen))
    rules = {name_without_grid(pattern.rule): pattern.rule for pattern in patterns}
    if any(pattern.rule.digest != rules[name_without_grid(pattern.rule)].digest for pattern in patterns):
        raise FormatError("two of the patterns have different rules of the same name")
    from_files = [rule for rule in rules.values() if file_text_of(rule) is not None]
    travelling = [rule for rule in from_files if embed_rule or not _is_found(rule, folders)]
    texts = _one_after_another(patterns, chosen)
    yield from (cellarray.xml_collection(texts) if chosen.write is cellarray.write_xml and patterns[1:] else texts)
    for rule in travelling:
        if chosen.write is rle.write:
            yield "\n" + definition(rule)
        elif chosen.holds & {"rule", "noted rule"}:
            warn(
                f"the file only names the rule {name_without_grid(rule)}: keep its rule file beside it, or save as RLE"
            )
    for loss in losses:
        warn(loss)


def _as_file(rule: Rule) -> Rule | None:
    """Return a built-in rule that Golly lacks as if it had been read from a rule file, or None for any other."""
    if file_text_of(rule) is not None or not automaton_of(rule).needs_rule_file:
        return None
    name = golly_name(name_without_grid(rule))
    try:
        return on_grid(defined_rule(name, write_rule_file(rule, name)), grid_of(rule))
    except RuleError as error:
        warn(f"the file only names its rule: {error}")
        return None


def _one_after_another(patterns: Sequence[Pattern], chosen: Writer) -> Iterator[str]:
    for number, pattern in enumerate(patterns, 1):
        if chosen.write is plaintext.write and len(patterns) > 1:
            # Only a name marks where the next picture begins.
            pattern = pattern.described(name=pattern.name or f"Pattern {number}")
        elif chosen.write is rle.write and number > 1:
            yield "\n"
        yield from chosen.write(pattern)


def _losses(pattern: Pattern, chosen: Writer) -> Iterator[str]:
    rule, title = pattern.rule, chosen.title
    may_lose_states = rule.states > 2 and "states" not in chosen.holds
    if may_lose_states and (state := highest_state(pattern_layers(pattern).leaves)) > 1:
        raise FormatError(f"{title} has only two states, so it would lose state {state}; save as RLE or macrocell")
    if rule.name != "B3/S23" and "noted rule" in chosen.holds:
        yield f"{title} has no place for the rule {rule}: it is noted for Quadrat, but other programs will lose it"
    elif rule.name != "B3/S23" and "rule" not in chosen.holds:
        yield f"{title} can't hold the rule {rule}, so it will be read as Life unless the rule is given again"
    if pattern.generation and "generation" not in chosen.holds:
        yield f"{title} can't hold the generation, so it will be read as generation 0"
    if rule.bounded and "position" not in chosen.holds:
        yield f"{title} can't hold the pattern's place on its grid, so it will be read as centred"


def _is_found(rule: Rule, folders: Sequence[RuleFolder]) -> bool:
    """Return whether the rule's name alone will lead a reader back to it."""
    try:
        return find_rule(name_without_grid(rule), folders).digest == rule.digest
    except QuadratError:
        return False
