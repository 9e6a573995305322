"""The "Last Search" file of Andrew Trevorrow's LifeLab. The manual has our reading where its help is silent."""

import re
from dataclasses import dataclass

from quadrat.errors import FormatError, quoted

_KINDS = {"methuselah": "Methuselah", "oscillator": "Oscillator", "spaceship": "Spaceship", "still-life": "Still Life"}


@dataclass(frozen=True)
class LastSearch:
    kind: str
    rule: str
    max_generation: int
    cells: int
    rows: int
    columns: int
    current: int
    unique: int
    last: tuple[tuple[int, int], ...]
    """The row and column of each cell of the last pattern counted."""


def can_hold(rule: str) -> bool:
    return re.fullmatch("B[0-8]*/S[0-8]*", rule) is not None


def write(search: LastSearch) -> str:
    births, survivals = search.rule.split("/")
    birth = "".join(str(int(count in births)) for count in "012345678")
    death = "".join(str(int(count not in survivals)) for count in "012345678")
    lines: list[object] = [_KINDS[search.kind], birth, death, search.max_generation, search.cells]
    lines += [f"{search.rows} {search.columns}", search.current, search.unique, len(search.last)]
    lines += [f"{row} {column}" for row, column in search.last]
    return "".join(f"{line}\n" for line in lines)


def read(text: str) -> LastSearch:
    lines = iter([(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()])

    def take(form: str, what: str) -> tuple[str, ...]:
        number, line = next(lines, (0, ""))
        if not (match := re.fullmatch(form, line, re.IGNORECASE)):
            raise FormatError(
                f"line {number}: expected {what}, not {quoted(line)}" if number else f"it ends before {what}"
            )
        return match.groups()

    def numbers(count: int, what: str) -> list[int]:
        return [int(digits) for digits in take(r"[\s,]+".join(["(-?[0-9]{1,40})"] * count), what)]

    (title,) = take(
        "(methuselah|oscillator|spaceship|still[- ]?life)", "Methuselah, Oscillator, Spaceship or Still Life"
    )
    (birth,), (death,) = (take("([01]{9})", f"the {what} rule, as nine 0s and 1s") for what in ("birth", "death"))
    rule = "/".join(
        letter + "".join(str(count) for count, bit in enumerate(bits) if bit == wanted)
        for letter, bits, wanted in (("B", birth, "1"), ("S", death, "0"))
    )
    values = [*numbers(1, "the maximum generation"), *numbers(1, "the number of full cells")]
    values += [*numbers(2, "the rows and columns"), *numbers(1, "the current count"), *numbers(1, "the unique count")]
    cells = [numbers(2, "a cell's row and column") for _ in range(*numbers(1, "the last pattern's number of cells"))]
    kind = "still-life" if title.lower().startswith("still") else title.lower()
    return LastSearch(kind, rule, *values, last=tuple((row, column) for row, column in cells))  # type: ignore[arg-type, misc]
