"""Golly's rule tables: rows of centre, neighbours and outcome, of which the first that matches wins."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from quadrat.errors import RuleError, quoted
from quadrat.files import naming
from quadrat.rules.diagram import MAX_STATES, Builder
from quadrat.rules.neighbourhoods import CELLS, HEXAGONAL, MOORE, ONE_DIMENSIONAL, VON_NEUMANN, Neighbourhood
from quadrat.rules.rule import Automaton

MAX_BINDINGS = 1_000_000

# For each symmetry: by how many places the ring of neighbours turns, and whether it is also reflected.
_SQUARE = {"reflect_horizontal": (8, True)}
_SYMMETRIES = {
    VON_NEUMANN: {"rotate4": (1, False), "rotate4reflect": (1, True), **_SQUARE},
    MOORE: {
        **{"rotate4": (2, False), "rotate4reflect": (2, True), **_SQUARE},
        **{"rotate8": (1, False), "rotate8reflect": (1, True)},
    },
    HEXAGONAL: {
        "rotate2": (3, False),
        "rotate3": (2, False),
        "rotate6": (1, False),
        "rotate6reflect": (1, True),
    },
    ONE_DIMENSIONAL: {"reflect": (1, False)},
}
_SETTING = re.compile(r"(n_states|neighbou?rhood|symmetries)\s*:\s*(\S+)\s*", re.IGNORECASE)
_VARIABLE = re.compile(r"var\s+([^\s={},]+)\s*(?:=\s*\{?|\{)([^{}]*)(?:\}\s*|$)")

States = frozenset[int]


@dataclass
class _Row:
    entries: list[str]
    values: dict[str, tuple[int, ...]]
    """Each entry's states, as they were defined when the row was read."""


@dataclass
class _Table:
    states: int = 0
    neighbourhood: Neighbourhood | None = None
    symmetry: str = ""
    symmetry_line: int = 0
    variables: dict[str, tuple[int, ...]] = field(default_factory=dict)
    rows: list[_Row] = field(default_factory=list)
    bindings: int = 0
    line: int = 0
    caveat: str | None = None

    def read(self, line: str, number: int) -> None:
        """Read one line of a table.

        Text pasted from the web may have lost its line breaks, so a line can hold many statements.
        """
        start, self.line = 0, number
        while True:
            if match := _SETTING.match(line, start):
                self._set(match[1].lower(), match[2], number)
            elif match := _VARIABLE.match(line, start):
                members = [state for entry in _entries(match[2]) for state in self._values(entry)]
                if not members:
                    raise RuleError(f"variable {quoted(match[1])} has no states")
                self.variables[match[1]] = tuple(dict.fromkeys(members))
            else:
                break
            start = match.end()
        if line[start:]:
            self._read_rows(line[start:])

    def _set(self, key: str, value: str, number: int) -> None:
        if key == "symmetries":
            self.symmetry, self.symmetry_line = value, number
        elif self.rows or self.variables:
            raise RuleError(f"{key} must come before the variables and rows")
        elif key == "n_states":
            if not re.fullmatch("[0-9]{1,3}", value) or not 2 <= int(value) <= MAX_STATES:
                raise RuleError(f"n_states is {quoted(value)}, but must be from 2 to {MAX_STATES}")
            self.states = int(value)
        else:
            self.neighbourhood = next((n for n in _SYMMETRIES if n.name.lower() == value.lower()), None)
            if self.neighbourhood is None:
                known = ", ".join(neighbourhood.name for neighbourhood in _SYMMETRIES)
                raise RuleError(f"neighborhood {quoted(value)} is not supported; there are {known}")

    def _values(self, entry: str) -> tuple[int, ...]:
        if not self.states:
            raise RuleError("n_states must come before the variables and rows")
        if entry in self.variables:
            return self.variables[entry]
        if entry.isascii() and entry.isdigit() and len(entry) <= 3 and int(entry) < self.states:
            return (int(entry),)
        if stray := re.fullmatch(r"([0-9]{1,9})([^\w]+)", entry):
            # Golly stops reading at the end of the digits, so published files have such slips.
            self.caveat = self.caveat or f"line {self.line} has {quoted(entry)}, which is read as {stray[1]}"
            entry = stray[1]
        if not re.fullmatch("[0-9]{1,9}", entry):
            raise RuleError(f"{quoted(entry)} is neither a state nor a variable defined above")
        if int(entry) >= self.states:
            raise RuleError(f"state {entry} is outside 0..{self.states - 1}")
        return (int(entry),)

    def _read_rows(self, text: str) -> None:
        if self.neighbourhood is None:
            raise RuleError(f"expected n_states, neighborhood and symmetries before {quoted(text)}")
        if "{" in text:
            raise RuleError("a set of states needs a name: write var a={1,2} on a line above")
        width = len(self.neighbourhood.ring) + 2
        groups = [_entries(group) for group in re.sub(r"\s*,\s*", ",", text).split()]
        if "," not in text and self.states <= 10 and all(len(g[0]) == width and g[0].isdigit() for g in groups):
            groups = [list(group[0]) for group in groups]
        entries = [entry for group in groups for entry in group]
        # Several rows may share a line only where no comma joins one to the next.
        breaks = set(itertools.accumulate(map(len, groups)))
        if not entries or len(entries) % width or not breaks.issuperset(range(width, len(entries), width)):
            count = len(text) if text.isdigit() else len(entries)
            raise RuleError(f"the row has {count} entries, but {self.neighbourhood.name} needs {width}")
        for start in range(0, len(entries), width):
            self._add_row(entries[start : start + width])

    def _add_row(self, entries: list[str]) -> None:
        row = _Row(entries, {entry: self._values(entry) for entry in entries})
        if len(row.values[entries[-1]]) > 1 and entries[-1] not in entries[:-1]:
            raise RuleError(f"output variable {entries[-1]} is not among the inputs")
        self.bindings += math.prod(len(row.values[name]) for name in _bound(row))
        if self.bindings > MAX_BINDINGS:
            raise RuleError(
                f"repeated variables make more than {MAX_BINDINGS:,} rows, which is the limit; a variable that "
                "appears twice in a row has one value throughout, so give independent cells different names"
            )
        self.rows.append(row)


def parse_table(lines: Iterable[tuple[int, str]]) -> Automaton:
    table = _Table()
    for number, line in lines:
        with naming(f"line {number}"):
            table.read(line.partition("#")[0].strip(), number)
    if not (table.states and table.neighbourhood and table.symmetry):
        raise RuleError("a table needs n_states, neighborhood and symmetries")
    known = {"none": (8, False), **_SYMMETRIES[table.neighbourhood]}
    symmetry = table.symmetry.lower()
    if symmetry not in (*known, "permute"):
        raise RuleError(
            f"line {table.symmetry_line}: symmetry {quoted(table.symmetry)} does not exist for "
            f"{table.neighbourhood.name}; there are {', '.join(known)} and permute"
        )
    rows = [binding for row in table.rows for binding in _bindings(row)]
    matcher = _Matcher(table.states, table.neighbourhood, known.get(symmetry), [cells[1:] for cells, _ in rows])
    builder = matcher.builder
    functions = [matcher.matching(cells, outcome) for cells, outcome in rows]
    unchanged = builder.node(0, tuple(range(table.states)))
    automaton = Automaton(builder.finish(builder.first_match([*functions, unchanged])), table.neighbourhood)
    automaton.caveat = table.caveat
    return automaton


def _entries(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _bound(row: _Row) -> list[str]:
    return sorted(name for name, uses in Counter(row.entries).items() if uses > 1 and len(row.values[name]) > 1)


def _bindings(row: _Row) -> Iterator[tuple[list[States], int]]:
    """Yield a row for each value of its repeated variables. As in Golly, the first by name changes fastest."""
    bound = _bound(row)[::-1]
    values = {name: frozenset(states) for name, states in row.values.items()}
    for binding in itertools.product(*(row.values[name] for name in bound)):
        values.update({name: frozenset([state]) for name, state in zip(bound, binding, strict=True)})
        *cells, (outcome,) = (values[entry] for entry in row.entries)
        yield cells, outcome


class _Matcher:
    """Makes the diagram that gives a row's outcome where it matches, in any image under the symmetry."""

    def __init__(
        self,
        states: int,
        neighbourhood: Neighbourhood,
        symmetry: tuple[int, bool] | None,
        rings: list[list[States]],
    ) -> None:
        self._depths = [depth for depth, cell in enumerate(CELLS) if cell in neighbourhood.ring]
        places = [neighbourhood.ring.index(CELLS[depth]) for depth in self._depths]
        size = len(places)
        self._permute = symmetry is None
        step, reflected = symmetry or (size, False)
        self._images = [
            [(way * place + turn) % size for place in places]
            for turn in range(0, size, step)
            for way in ((1, -1) if reflected else (1,))
        ]
        self._numbers = {members: i for i, members in enumerate({members for ring in rings for members in ring})}
        # States that are in the same sets are of one kind. Rules with hundreds of states have few kinds.
        signatures: dict[tuple[bool, ...], int] = {}
        memberships = (tuple([state in members for members in self._numbers]) for state in range(states))
        kinds = [signatures.setdefault(membership, len(signatures)) for membership in memberships]
        self._kinds = [{kinds[state] for state in members} for members in self._numbers]
        self._width = len(signatures)
        self.builder = Builder(states, kinds=[range(states), *[kinds] * (len(CELLS) - 1)])
        self._neighbours = cache(self._match_neighbours)

    def matching(self, cells: list[States], outcome: int) -> int:
        centre, *ring = cells
        numbers = [self._numbers[states] for states in ring]
        images = [sorted(numbers)] if self._permute else [[numbers[i] for i in image] for image in self._images]
        matched = self._neighbours(frozenset(map(tuple, images)), outcome)
        undecided = self.builder.undecided
        return self.builder.node(0, tuple([matched if s in centre else undecided for s in range(undecided)]))

    def _match_neighbours(self, ways: frozenset[tuple[int, ...]], outcome: int) -> int:
        """Return the diagram that matches the remaining neighbours.

        Each way lists the sets that the remaining neighbours must be in.

        Under `permute` a neighbour may use up any of them. Every choice is followed, because sets overlap.
        """
        left = len(next(iter(ways)))
        if not left:
            return outcome
        after: dict[int, set[tuple[int, ...]]] = {}
        choices = left if self._permute else 1
        for way in ways:
            for i in range(choices):
                if i == 0 or way[i] != way[i - 1]:
                    rest = way[:i] + way[i + 1 :]
                    for kind in self._kinds[way[i]]:
                        after.setdefault(kind, set()).add(rest)
        children = [self.builder.undecided] * self._width
        for kind, rests in after.items():
            children[kind] = self._neighbours(frozenset(rests), outcome)
        return self.builder.node(self._depths[-left], tuple(children))
