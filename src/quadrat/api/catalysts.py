"""Reading catalysts."""

from pathlib import Path

from quadrat import files
from quadrat.api.load import load_all
from quadrat.formats import arguments, catforce
from quadrat.formats.arguments import PatternSpec
from quadrat.rules.lookup import Folders, RuleSpec
from quadrat.search.catalyst import lists
from quadrat.search.catalyst.ingredients import Catalyst


def load_catalysts(source: PatternSpec, *, rule: RuleSpec | None = None, rules: Folders = ()) -> list[Catalyst]:
    """Read the catalysts of one of CatForce's lists, or take each pattern of any other source as a catalyst.

    Args:
        source: The path of a list, or anything that `load_all` takes.
        rule: A rule to use in place of each pattern's own.
        rules: Further folders in which to look for rule files.

    Returns:
        The catalysts in order. Those of a list have its limits, centres, orientations and masks.

    Raises:
        FormatError: A line of the list has a fault.
        QuadratError: As in `load`.

    Example:
        >>> [catalyst.pattern.population for catalyst in quadrat.load_catalysts("eater")]
        [7]
    """
    where, path = arguments.source_for(source, rule, rules), Path(source)
    if files.is_file(path):
        with files.naming(path):
            if catforce.SIGNATURE.search(text := files.decode(files.read_bytes(path))):
                return lists.read(text, where)
    return [Catalyst(pattern) for pattern in load_all(source, rule=rule, rules=rules)]
