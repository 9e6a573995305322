"""The spellings of a higher-range rule. These are all Bosco's rule:

R5,C0,M1,S34..58,B34..45,NM     Mirek Wojtowicz's, in which M1 counts the cell itself
5,34,45,34,58                   Kellie Evans's: range, birth and survival, counting the cell itself
R5,C0,S33-57,B34-45             HROT, which has lists of counts and never counts the cell itself
r5b34t45s34t58                  Catagolue's form of Evans's

Catagolue also has a form of HROT, such as r2b000064s00000az, with its counts as the bits of hexadecimal numbers.
"""

import re
from functools import lru_cache

from quadrat.errors import RuleError, quoted
from quadrat.rules.diagram import MAX_STATES
from quadrat.rules.higher_range import summing_automaton
from quadrat.rules.range_shapes import WideNeighbourhood, parse_shape
from quadrat.rules.rule import Rule
from quadrat.rules.weighted_sums import Intervals, WeightedSums, merged, shifted

_NUMBER = "([0-9]{1,10})"
_START = re.compile(r"\s*R\s*[0-9]+\s*,", re.IGNORECASE)
_EVANS = re.compile(",".join([_NUMBER] * 5))
_CATAGOLUE = re.compile(rf"(?:G{_NUMBER})?R{_NUMBER}B{_NUMBER}T{_NUMBER}S{_NUMBER}T{_NUMBER}")
_CATAGOLUE_HROT = re.compile(rf"(?:G{_NUMBER})?R([1-9])B([0-9A-F]+)S([0-9A-F]+)(Z?)")
_WOJTOWICZ = re.compile(
    rf"R{_NUMBER},C{_NUMBER},M([01]),S{_NUMBER}\.\.{_NUMBER},B{_NUMBER}\.\.{_NUMBER}(?:,N(.*))?",
)
_HROT = re.compile(rf"R{_NUMBER},C{_NUMBER},S([-0-9,]*),B([-0-9,]*)(?:,N(.*))?")


def begins_with_range(text: str) -> bool:
    return _START.match(text) is not None


@lru_cache(maxsize=32)
def parse_higher_range(text: str) -> Rule | None:
    """Return the rule that `text` spells, under Golly's spelling of it, or None if it is in none of these notations."""
    text = "".join(text.split()).upper()
    if match := _EVANS.fullmatch(text):
        text = _from_evans("0", *match.groups())
    elif match := _CATAGOLUE.fullmatch(text):
        text = _from_evans(*match.groups("0"))
    elif match := _CATAGOLUE_HROT.fullmatch(text):
        text = _from_bits(*match.groups("0"))
    if match := _WOJTOWICZ.fullmatch(text):
        return _wojtowicz(match)
    if match := _HROT.fullmatch(text):
        return _hrot(match)
    if begins_with_range(text):
        raise RuleError("write a Larger than Life rule like R5,C0,M1,S34..58,B34..45,NM or R2,C0,S6-9,11,B7-8,NM")
    return None


def _from_evans(states: str, reach: str, *limits: str) -> str:
    return f"R{reach},C{states},M1,S{limits[2]}..{limits[3]},B{limits[0]}..{limits[1]},NM"


def _from_bits(states: str, reach: str, birth: str, survival: str, survives_alone: str) -> str:
    """Return the HROT spelling of a rule whose counts are bits. Bit k stands for k + 1 neighbours, and `z` for S0."""
    digits = int(reach) * (int(reach) + 1)
    if len(birth) != digits or len(survival) != digits:
        raise RuleError(f"at range {reach}, b and s are each followed by {digits} hexadecimal digits")

    def counts(bits: int) -> str:
        return ",".join(str(count) for count in range(bits.bit_length()) if bits >> count & 1)

    return f"R{reach},C{states},S{counts(2 * int(survival, 16) + bool(survives_alone))},B{counts(2 * int(birth, 16))}"


def _wojtowicz(match: re.Match[str]) -> Rule:
    reach, states, middle, s_first, s_last, b_first, b_last = map(int, match.groups()[:7])
    neighbourhood = "M" if match[8] is None else match[8]
    name = f"R{reach},C{_shown(states)},M{middle},S{s_first}..{s_last},B{b_first}..{b_last},N{neighbourhood}"
    birth, survival = _counts(f"{b_first}-{b_last}"), _counts(f"{s_first}-{s_last}")
    return _rule(name, parse_shape(neighbourhood, reach), states, middle, birth, survival)


def _hrot(match: re.Match[str]) -> Rule:
    reach, states, survival, birth = int(match[1]), int(match[2]), _counts(match[3]), _counts(match[4])
    neighbourhood = "M" if match[5] is None else match[5]
    name = f"R{reach},C{_shown(states)},S{_spelt(survival)},B{_spelt(birth)}"
    if neighbourhood != "M":
        name += f",N{neighbourhood}"
    return _rule(name, parse_shape(neighbourhood, reach), states, 0, birth, survival)


def _shown(states: int) -> int:
    """Return the number of states as it is spelt. C0, C1 and C2 all mean two states, and Golly writes C0."""
    return states if states > 2 else 0


def _counts(text: str) -> Intervals:
    runs = []
    for entry in filter(None, text.split(",")):
        match = re.fullmatch(rf"{_NUMBER}(?:-{_NUMBER})?", entry)
        if not match:
            raise RuleError(f"{quoted(entry)} is neither a count nor a run of counts such as 6-9")
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise RuleError(f"the counts from {first} to {last} run backwards")
        runs.append((first, last))
    return merged(runs)


def _spelt(counts: Intervals) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in counts)


def _rule(name: str, shape: WideNeighbourhood, states: int, middle: int, birth: Intervals, survival: Intervals) -> Rule:
    if states > MAX_STATES:
        raise RuleError(f"it has {states:,} states, and the limit is {MAX_STATES}")
    states = max(states, 2)
    state_weights = shape.state_weights or (0, 1, *[0] * (states - 2))
    if len(state_weights) != states:
        raise RuleError(f"it has {states} states, but weights for {len(state_weights)}")

    # Our sums take the centre at the weight that the shape gives it. The spelling's sums take it at its
    # own weight in a weighted or Gaussian neighbourhood, and otherwise at none. M1 then adds 1, except under NW.
    centre = int(shape.weights[len(shape.weights) // 2, len(shape.weights) // 2])
    uncounted = 0 if shape.letter in "WG" else centre
    added = 0 if shape.letter == "W" else middle
    most = int(shape.weights[shape.weights > 0].sum()) * max(state_weights) - uncounted + middle
    for counts in (birth, survival):
        if counts and counts[-1][1] > most:
            raise RuleError(f"count {counts[-1][1]:,} is above {most:,}, the most that its neighbourhood can have")

    # Taking state 0's weight from that of every state lowers all sums alike, and makes empty space count for nothing.
    background = int(shape.weights.sum()) * state_weights[0]
    sums = WeightedSums(
        shape.weights,
        tuple(weight - state_weights[0] for weight in state_weights),
        shifted(birth, -background),
        shifted(survival, uncounted - added - background),
        shape.triangular,
    )
    return Rule(name, summing_automaton(sums, shape.name, shape.hexagonal, name))
