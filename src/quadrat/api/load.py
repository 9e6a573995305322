"""From whatever a user calls a pattern to the pattern itself."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import partial

from quadrat.errors import QuadratError, quoted
from quadrat.formats import arguments, named_patterns
from quadrat.formats.arguments import PatternSpec
from quadrat.formats.source import LazyPattern, Source
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.lookup import Folders, RuleSpec

_LONGEST_NAME = 300
_MOST_HINTS = 3
_PATH = r"(?i)\.{0,2}[/\\]|~|\w+://|.*\.(?:rle|cells|lif|life|mc|mcl|zip|gz|txt|csv|xml)\b"


def load(pattern: PatternSpec, *, rule: RuleSpec | None = None, rules: Folders = ()) -> Pattern:
    """Read one pattern from a file, a text or a name.

    A file wins over a built-in name, and that over the catalog, which is opened only if it is needed.

    Args:
        pattern: A path, the text of a pattern in any format, a built-in name, or a name, alias or `id:N` in the
            catalog. `ARCHIVE!MEMBER` is a file in a zip, and `FILE#3` the third pattern of a collection.
        rule: A rule to use in place of the pattern's own.
        rules: Further folders in which to look for rule files.

    Returns:
        The pattern. If there are several, it is the first, with a warning.

    Raises:
        FormatError: The text is in no known format, or has a fault.
        RuleError: The rule is misspelt, or can't be found.
        LimitError: The file passes a size limit.
        QuadratError: There is no such file or name.

    Example:
        >>> quadrat.load("bo$2bo$3o!") == quadrat.load("glider")
        True
    """
    source = arguments.source_for(pattern, rule, rules)
    return arguments.first_of(readings(pattern, source), source)


def load_all(pattern: PatternSpec, *, rule: RuleSpec | None = None, rules: Folders = ()) -> Iterator[Pattern]:
    """Read every pattern of a collection, a zip or a text.

    Args:
        pattern: Anything that `load` takes.
        rule: A rule to use in place of each pattern's own.
        rules: Further folders in which to look for rule files.

    Returns:
        The patterns in order. Each is built only when it is asked for.

    Raises:
        QuadratError: As in `load`. A fault in a later pattern is raised when that one is reached.

    Example:
        >>> [pattern.population for pattern in quadrat.load_all("xs4_33\\nxq4_153")]
        [4, 5]
    """
    return (reading() for reading in readings(pattern, arguments.source_for(pattern, rule, rules)))


def readings(pattern: PatternSpec, source: Source) -> Iterable[LazyPattern]:
    text = os.fspath(pattern)
    if (found := arguments.file_readings(text, source)) is not None:
        return found
    if isinstance(pattern, str):
        source = arguments.in_current_folder(source)
        if text.startswith("run:"):
            return [partial(_from_run, text, source)]
        if text.startswith("soup:"):
            return [partial(_from_soup, text, source)]
        if (found := arguments.text_readings(text, source)) is not None:
            return found
        if _may_be_name(text) and (entry := _from_catalog(text, source)) is not None:
            # A reading must be picklable, which a lambda is not.
            return [partial(Pattern.described, entry)]
    raise _not_found(text, isinstance(pattern, str) and _may_be_name(text))


def _may_be_name(text: str) -> bool:
    """Return whether a text is worth looking up in the catalog.

    A mistyped path need not wait for the catalog. Names have points and slashes too, as in 31.4 and c/2 ship.
    """
    is_path = re.match(_PATH, text[:_LONGEST_NAME])
    return bool(text.strip()) and len(text) <= _LONGEST_NAME and not is_path


def _from_catalog(text: str, source: Source) -> Pattern | None:
    from quadrat.api.stored_patterns import from_catalog

    return from_catalog(text, source.override(source.folders) if source.override else None)


def _from_run(text: str, source: Source) -> Pattern:
    from quadrat.api.stored_patterns import from_run

    pattern = from_run(text)
    return pattern.with_rule(source.override(source.folders)) if source.override else pattern


def _from_soup(text: str, source: Source) -> Pattern:
    from quadrat.api.soups import soup

    seed, _, symmetry = text.removeprefix("soup:").partition("/")
    return soup(seed, rule=source.rule(None), symmetry=symmetry or "C1")


def _not_found(text: str, may_be_name: bool) -> QuadratError:
    from quadrat.formats.addresses import without_secrets

    if text and os.path.isdir(text):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return QuadratError(f"{text}: this is a folder, not a pattern")
    text = without_secrets(text)
    shown = quoted(text, _LONGEST_NAME)
    if re.match(r"(?i)https?://", text):
        return QuadratError(f"{shown}: only a catalog's import fetches from the web; download the file first")
    if re.fullmatch("(?i)id:[0-9]+", text):
        return QuadratError(f"{shown}: the catalog has no entry of that id")
    close = _similar_names(text) if may_be_name else []
    hint = f"; did you mean {' or '.join(close)}?" if close else ""
    return QuadratError(f"{shown}: there is no such file, and it is not a known name, apgcode or RLE{hint}")


def _similar_names(text: str) -> list[str]:
    """Return a built-in name if one is close, and otherwise the catalog's."""
    import difflib

    from quadrat.api.stored_patterns import similar_names

    built_in = difflib.get_close_matches(text.lower(), named_patterns.PATTERNS, n=1, cutoff=0.75)
    return built_in or similar_names(text)[:_MOST_HINTS]
