"""Catagolue's apgcodes: a prefix such as xp2, then each bit plane in extended Wechsler format.

A plane is cut into strips five rows high. Each column of a strip is one digit of base 32, with the top cell
as its lowest bit. `w`, `x` and `y` shorten runs of zeros, and `z` begins the next strip.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from urllib.parse import unquote

import numpy as np

from quadrat import files
from quadrat.errors import FormatError, StateError, quoted
from quadrat.formats.source import LazyPattern, Source, lines_of, painted, placed, state_too_high
from quadrat.hashlife.construction import Integers
from quadrat.hashlife.leaves import States
from quadrat.hashlife.pattern import Pattern, make_pattern
from quadrat.rules.rule import Rule, automaton_of, file_text_of, with_automaton

BARE_CODE = r"x([spqg])([0-9]{1,18})((?:_[0-9a-z]*+)++)"
# Catagolue's addresses put the rule after a slash.
CODE = re.compile(rf"{BARE_CODE}(?:/(\S+))?", re.IGNORECASE)
OPAQUE = re.compile(r"yl[0-9]+_\w+|ov_[spq][0-9]+|zz_\w+|PATHOLOGICAL|(methuselah|messless|megasized)_\w+")
ADDRESS = re.compile(
    r"(?i)(?:https?://)?(?:www\.)?catagolue\.[a-z.]{1,40}/object(?:/|\?apgcode=)(\w+)(?:(?:/|&rule=)([\w%-]+))?/?"
)
"""Of an object's page on Catagolue. It holds the code and the rule, so nothing need be fetched."""

_IN_PROSE = re.compile(rf"(?i)(?<![\w/.=-]){BARE_CODE}(?:/[\w/-]*\w)?(?!\.?\w)")
_ATTEMPT = re.compile(r"(?i)x[spqg][0-9]|[a-z0-9]+_[a-z0-9_]+$")
_SENTENCE = re.compile(r"(?:is|was|has|seems|looks|and) |.*\?$")
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_TO_DIGITS = _DIGITS.encode().ljust(256)
_ZEROS = re.compile("0{2,39}")
_STRIP = 5
_MOST_LAYERS = 10


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    """Yield the pattern of each apgcode.

    What follows a code at the start of a line is its name. Codes are also found in sentences and addresses.
    """
    for number, _, line in lines_of(text):
        word, name = [*line.strip().split(None, 1), ""][:2]
        if word.startswith("#"):
            continue
        if CODE.fullmatch(word) and not word.endswith((".", ",", "?")) and not _SENTENCE.match(name):
            yield partial(_read_one, word, name, source.after(number))
        elif codes := codes_in(line):
            yield from (partial(_read_one, code, "", source.after(number)) for code in codes)
        elif _ATTEMPT.match(word) or OPAQUE.match(word):
            yield partial(_read_one, word, name, source.after(number))


def codes_in(prose: str) -> list[str]:
    addressed = (f"{page[1]}/{unquote(page[2])}" if page[2] else page[1] for page in ADDRESS.finditer(prose))
    return list(dict.fromkeys([*addressed, *(code[0] for code in _IN_PROSE.finditer(prose))]))


def _read_one(word: str, name: str, source: Source) -> Pattern:
    code = CODE.fullmatch(word)
    if not code:
        why = "names a kind of pattern and holds no cells" if OPAQUE.fullmatch(word) else "is not an apgcode"
        raise source.error(0, f"{quoted(word)} {why}")
    rule = source.rule(code[4])
    with files.naming(f"line {source.first_line}"):
        emulator = automaton_of(rule).emulator
        xs, ys, states = decode(word, with_automaton(rule, emulator) if emulator else rule)
    if emulator and len(xs):
        # A Margolus pattern's code has each cell's corner in its block for a state, and so says where the blocks are.
        down, across = divmod(int(states[0]) - 1, 2)
        xs, ys, states = xs + (xs[0] + across) % 2, ys + (ys[0] + down) % 2, np.ones_like(states)
    return make_pattern(rule, lambda universe: placed(painted(universe, xs, ys, states), rule)).described(name=name)


def decode(word: str, rule: Rule) -> tuple[Integers, Integers, States]:
    """Return the x, y and state of each live cell, in reading order."""
    code = CODE.fullmatch(word)
    planes = code[3].lower().split("_")[1:] if code else []
    if not code or len(planes) > _MOST_LAYERS or any(re.sub("y.", "", plane).endswith("y") for plane in planes):
        raise FormatError(f"{quoted(word)} is not a whole apgcode")
    xs, ys, values = _merged([_decode_plane(plane) for plane in planes])
    states = {value: state for state, value in enumerate(state_values(rule))}
    for value in sorted(set(values.tolist())):
        if value not in states:
            raise StateError(f"{state_too_high(value, rule)}; an apgcode doesn't hold its rule", option="rule")
    if code[1].lower() == "s" and int(code[2]) != len(xs):
        raise FormatError(f"{quoted(word)} says that it has {code[2]} cells, but it has {len(xs)}")
    return xs, ys, np.array([states.get(value, 0) for value in range(1 << len(planes))], np.uint8)[values]


def state_values(rule: Rule) -> list[int]:
    """Return the number whose bits stand for each state. To lifelib a rule file is a table, whatever it behaves as."""
    return automaton_of(rule).apgcode_values if file_text_of(rule) is None else list(range(rule.states))


def _decode_plane(text: str) -> tuple[Integers, Integers]:
    # A run becomes its width in blanks. Splitting on z first would cut the run `yz` in two.
    text = re.sub("y(.)", lambda run: "0" * (4 + _DIGITS.index(run[1])), text).replace("w", "00").replace("x", "000")
    characters = np.frombuffer(text.encode(), np.uint8)
    breaks = characters == ord("z")
    columns = np.where(breaks, 0, np.where(characters > ord("9"), characters - (ord("a") - 10), characters - ord("0")))
    places, rows = np.nonzero(np.unpackbits(columns.astype(np.uint8)[:, None], axis=1, bitorder="little"))
    starts = np.concatenate([[0], np.flatnonzero(breaks) + 1])
    strips = np.searchsorted(starts, places, side="right") - 1
    return places - starts[strips], _STRIP * strips + rows


def _merged(planes: list[tuple[Integers, Integers]]) -> tuple[Integers, Integers, Integers]:
    places = np.concatenate([ys << 32 | xs for xs, ys in planes])
    bits = np.concatenate([np.full(len(xs), 1 << plane) for plane, (xs, _) in enumerate(planes)])
    places, which = np.unique(places, return_inverse=True)
    return places & 0xFFFFFFFF, places >> 32, np.bincount(which, bits, len(places)).astype(np.int64)


def encoder(xs: Integers, ys: Integers, which: Integers, rule: Rule) -> Callable[[Sequence[int]], str]:
    """Return a function that writes a code less its prefix, for cells in one phase with their box at the origin.

    It is given some states, of which cell i has number `which[i]`. Recolourings share most of their planes.
    """
    width, numbers = int(xs.max()) + 1, state_values(rule)
    columns, bits = ys // _STRIP * width + xs, 1 << ys % _STRIP

    @cache
    def plane(present: tuple[int, ...]) -> str:
        digits = np.bincount(columns, bits * np.take(present, which)).astype(np.uint8).tobytes().translate(_TO_DIGITS)
        strips = (digits[start : start + width].rstrip(b"0") for start in range(0, len(digits), width))
        return _ZEROS.sub(_shortened, b"z".join(strips).rstrip(b"z").decode()) or "0"

    def encode(states: Sequence[int]) -> str:
        values = [numbers[state] for state in states]
        return "_".join(
            [plane(tuple([value >> bit & 1 for value in values])) for bit in range(max(values).bit_length())]
        )

    return encode


def _shortened(zeros: re.Match[str]) -> str:
    return {2: "w", 3: "x"}.get(len(zeros[0])) or "y" + _DIGITS[len(zeros[0]) - 4]
