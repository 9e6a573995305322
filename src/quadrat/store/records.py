"""An entry with what makes it portable between catalogs, and its form as lines of JSON."""

import json
import math
import re
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from quadrat.errors import FormatError, quoted
from quadrat.formats.addresses import without_secrets
from quadrat.properties import KINDS, Entry

VERSION = 2
"""The version of exports. `catalog.upgrade` deals with the entries of earlier ones."""
SIGNATURE = '{"format": "quadrat-catalog"'
# These attributes of an entry follow from others, or mean something only in one catalog, so its line leaves them out.
_LOCAL = ("id", "rule", "added", "cost_proved")
# These attributes are what people and censuses say of an object, and don't follow from its cells.
_TOLD = ("name", "names", "discoverer", "credit", "year", "cost", "origins", "occurrences")
MAX_LINE = 1 << 30
"""The most bytes in a line of an export. A tree takes about 25 for each node of its macrocell."""

Nodes = Mapping[bytes, bytes]
"""The contents of some nodes of a quadtree, by their digests. `formats.checkpoint_nodes` defines both."""


@dataclass(frozen=True)
class StoredRule:
    digest: str
    name: str
    definition: str | None
    """Its `.rule` file, unless it is built in."""
    symmetries: str
    canonical_version: int


@dataclass(frozen=True)
class Step:
    """Gliders aimed at an input that lies as its apgcode decodes, or at nothing.

    After `generations`, the square's symmetry and the shift in `placing` take what is left to the output's apgcode.
    `births` and `outputs` are its ancestry circuit, from the input's cells and then the gliders. `marks` are what a
    search found new in it.
    """

    key: str
    input: str
    gliders: tuple[tuple[int, int, int], ...]
    output: str
    generations: int
    placing: tuple[int, int, int]
    births: tuple[tuple[int, ...], ...]
    outputs: tuple[int, ...]
    source: str
    marks: tuple[int, ...] = ()


class Link(NamedTuple):
    """As much of a stored step as finding a route needs. Reading the rest takes ten times as long."""

    id: int
    input: str
    output: str
    cost: int


@dataclass(frozen=True)
class Record:
    rule: StoredRule
    key: str
    entry: Entry
    steps: tuple[Step, ...] = ()
    """Those that make it. They are read only when whole records are asked for."""
    nodes: Nodes | None = field(default=None, compare=False, repr=False)
    """Those of its tree, if it has one. They are read only where its cells are wanted."""

    def with_entry(self, **changes: Any) -> "Record":
        """Return the record with some attributes of its entry changed."""
        return replace(self, entry=replace(self.entry, **changes))

    def bare(self, **told: Any) -> "Record":
        """Return the same object with nothing said of it but `told`, as a source that merely met it would give it."""
        silent = {name: getattr(Entry, name) for name in _TOLD}
        return replace(self.with_entry(**silent | told), steps=())

    def retold(self, other: "Record") -> "Record":
        """Return the same object with all that another record says of it, and nothing else."""
        return replace(self.bare(**{name: getattr(other.entry, name) for name in _TOLD}), steps=other.steps)


def to_line(record: Record, macrocell: str | None = None) -> str:
    """Return a record as a line of JSON. In an export, one that has a tree comes with its cells as `macrocell`."""
    facts = {
        name: value for name, value in vars(record.entry).items() if value not in (None, ()) and name not in _LOCAL
    }
    if record.steps:
        facts["steps"] = record.steps
    if macrocell:
        facts["macrocell"] = macrocell
    return json.dumps({"key": record.key, **facts}, separators=(",", ":"), default=_attributes)


def to_lines(records: Iterable[Record], line_of: Callable[[Record], str] = to_line) -> Iterator[str]:
    """Yield the lines of an export: a header, and then each rule before the run of objects that are in it."""
    yield f'{SIGNATURE}, "version": {VERSION}}}\n'
    rule = None
    for record in records:
        if record.rule != rule:
            rule = record.rule
            yield json.dumps({"rule": asdict(rule)}) + "\n"
        yield line_of(record) + "\n"


def _attributes(value: Any) -> dict[str, Any]:
    # A count that has no `counting` is written just as the releases that made it wrote it.
    return {name: each for name, each in vars(value).items() if (name, each) != ("counting", None)}


def from_line(line: str, rule: StoredRule | None) -> Record:
    return _record(_parsed(line), rule)


def macrocell_in(line: str) -> str:
    """Return the cells that come with a tree in a line of an export."""
    if not isinstance(text := _parsed(line).get("macrocell"), str):
        raise FormatError("an object that has a tree needs its cells, as macrocell")
    return text


def without_secrets_in_sources(line: str) -> str:
    """Return a sound line of an export, less the passwords and tokens in the web addresses of its sources."""
    facts = json.loads(line)
    for name in ("origins", "occurrences", "steps"):
        for each in facts.get(name, ()):
            each["source"] = without_secrets(each["source"])
    return json.dumps(facts, separators=(",", ":"))


class LineReader:
    """Reads what `to_lines` wrote, a line at a time, and trusts none of it to be of the right type."""

    def __init__(self, header: str) -> None:
        if (version := _parsed(header).get("version", 0)) not in range(1, VERSION + 1):
            raise FormatError(
                f"it was exported by a newer Quadrat (version {quoted(str(version))}); upgrade to read it"
            )
        self.version: int = version
        self.rule: StoredRule | None = None
        """That of the objects which follow."""

    def read(self, line: str) -> Record | None:
        facts = _parsed(line)
        if isinstance(facts.get("rule"), dict):
            self.rule = None
            self.rule = _typed(facts["rule"], StoredRule, "rule")
            return None
        return _record(facts, self.rule)


def _record(facts: dict[str, Any], rule: StoredRule | None) -> Record:
    key = facts.pop("key", None)
    if rule is None or not isinstance(key, str) or not re.fullmatch("[0-9a-f]{32}", key):
        raise FormatError("an object needs a key, and a rule on a line before it")
    facts.pop("macrocell", None)
    steps = _typed(facts.pop("steps", []), tuple[Step, ...], "steps")
    entry = _typed({**facts, "rule": rule.name}, Entry, "object")
    if entry.kind not in KINDS:
        raise FormatError(f"there is no kind {quoted(entry.kind)}")
    return Record(rule, key, entry, steps)


def _parsed(line: str) -> dict[str, Any]:
    try:
        facts = json.loads(line)
    except (ValueError, RecursionError):
        facts = None
    if not isinstance(facts, dict):
        raise FormatError("it is not a JSON object, and may be cut short")
    return facts


@cache
def _members(kind: Any) -> dict[str, Any]:
    return {each.name: each.type for each in fields(kind) if each.init} if is_dataclass(kind) else {}


@cache
def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return typing.get_origin(kind), typing.get_args(kind)


def _typed(value: Any, kind: Any, name: str) -> Any:
    origin, arguments = _parts(kind)
    if origin is types.UnionType:
        return None if value is None else _typed(value, arguments[0], name)
    if origin is tuple and isinstance(value, list) and (arguments[1] is ... or len(value) == len(arguments)):
        return tuple(_typed(item, arguments[0], name) for item in value)
    if origin is dict and isinstance(value, dict):
        return {_typed(code, str, name): _typed(count, int, name) for code, count in value.items()}
    if isinstance(value, dict) and (members := _members(kind)) and value.keys() <= members.keys():
        try:
            return kind(**{key: _typed(item, members[key], key) for key, item in value.items()})
        except TypeError:
            raise FormatError(f"its {name} is incomplete") from None
    if type(value) is kind is bool:
        return value
    if kind is float and type(value) in (int, float) and abs(value) < 1e300 and math.isfinite(value):
        return float(value)
    if type(value) is kind is int and (value >= 0 or name in ("displacement", "gliders", "placing", "marks")):
        return value
    if type(value) is kind is str and not re.search("[\0\ud800-\udfff]", value):
        return value
    raise FormatError(f"its {name} can't be {quoted(json.dumps(value))}")
