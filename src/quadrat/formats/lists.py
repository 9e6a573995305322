"""Lists of apgcodes: censuses, apgsearch's logs, and codes with their names, however a spreadsheet saved them.

The header says which column is which. Without one, the first rows do.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from quadrat.errors import FormatError, quoted, warn
from quadrat.formats import apgcode, haul_logs, rle_header
from quadrat.formats.census_names import Census, stated_in
from quadrat.formats.source import lines_of

COSTS = 10**17
"""With the symmetry `synthesis-costs`, Catagolue's numbers are costs from here up."""

_MOST_TITLE_LINES = 30
_SAMPLE_ROWS = 200
_SEPARATORS = ",;\t|"
_SPACE = " "

_CODE = re.compile(rf"(?i:{apgcode.BARE_CODE})(?:/\S+)?|(?:{apgcode.OPAQUE.pattern})(?:/\S+)?")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|sum):?")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_HEADINGS = {
    "code": re.compile(r"apg ?codes?|codes?|objects?|patterns?"),
    "count": re.compile(r".*occurr?[ea]nces?.*|(?:total |object )?counts?|total|frequency|quantity|number"),
    "name": re.compile(r"(?:common |object |pattern )?names?|title|alias"),
    "rule": re.compile(r"rule(?: ?string)?"),
    "symmetry": re.compile(r"(?:soup )?symmetry"),
}

_WHOLE = re.compile(r"\+?([0-9]{1,30})(?:[.,]0+)?")
_GROUPED = re.compile(r"([1-9][0-9]{0,2}([,. '\u2019_])[0-9]{3}(?:\2[0-9]{3}){0,8})(?:(?!\2)[.,]0+)?")
_EXPONENT = re.compile(r"([0-9])(?:[.,]([0-9]{1,30}))?[Ee]\+?([0-9]{1,2})")


class Row(NamedTuple):
    line: int
    code: str
    """An apgcode, with /RULE after it if the row has a rule of its own."""
    name: str | None = None
    occurrences: int | None = None
    fault: str | None = None
    """Why the row can't be used, if it can't."""
    symmetry: str | None = None
    """Of the soups, if the list has a column for it."""


class _Layout(NamedTuple):
    """Where a list's rows are in its text."""

    heading: str
    """The text above the header or the first row."""
    start: int
    end: int
    separator: str
    header: list[str] | None


@dataclass(frozen=True)
class _Columns:
    width: int
    code: int
    count: int | None = None
    name: int | None = None
    rule: int | None = None
    symmetry: int | None = None


def is_list(text: str) -> bool:
    return _table(text) is not None


def census_in(text: str) -> Census:
    """Return the rule and symmetry that a list states above its rows. Each is None if it doesn't."""
    table = _table(text)
    return stated_in(table.heading) if table else (None, None)


def rows(text: str) -> Iterator[Row]:
    """Yield each row of a list, lazily. A FormatError, before the first row, says why none can be trusted."""
    table = _table(text)
    if table is None:
        raise FormatError("this is no list of apgcodes")
    sample = [cells for _, cells in islice(_records(text, table), _SAMPLE_ROWS) if _code_column(cells) is not None]
    columns = _named_columns(table.header, sample) if table.header else _inferred_columns(sample)
    is_empty = True
    for line, cells in _records(text, table):
        is_total = _code_column(cells) is None and any(map(_TOTAL.fullmatch, cells))
        if cells != table.header and not is_total:
            is_empty = False
            yield _row(line, cells, columns, table.separator)
    if is_empty:
        raise FormatError("the list has no rows")


def census_text(counts: Iterable[tuple[str, int]]) -> Iterator[str]:
    """Yield the lines of Catagolue's text census, for apgcodes with their counts. The commonest come first."""
    yield '"apgcode","occurrences"\n'
    for code, count in sorted(counts, key=lambda pair: (-pair[1], pair[0])):
        # Only a code can stand between the quotes, so no spreadsheet will take a cell for a formula.
        if not _CODE.fullmatch(code) or "/" in code:
            raise FormatError(f"{quoted(code)} is not an apgcode")
        yield f'"{code}","{count}"\n'


def _table(text: str) -> _Layout | None:
    """Find the first row with an apgcode, and the header above it if there is one."""
    if log := haul_logs.CENSUS_TABLE.search(text, 0, 10_000):
        following = haul_logs.SECTION.search(text, log.end())
        end = following.start() if following else len(text)
        return _Layout(text[: log.start()], log.end(), end, _SPACE, ["apgcode", "occurrences"])
    found = None
    content = ((start, line) for _, start, line in lines_of(text) if not _is_comment(line))
    for number, (start, line) in enumerate(islice(content, _MOST_TITLE_LINES)):
        if first := _first_row(line):
            separator, cells = first
            if found and found.separator == separator:
                return found
            # Under some prose, a code that is alone or in a sentence belongs to a post.
            is_post = number > 0 and (len(cells) == 1 or (separator == _SPACE and not _is_count(cells[1])))
            if is_post or (separator == _SPACE and next(rle_header.find(text), None)):
                return found
            return _Layout(text[:start], start, len(text), separator, None)
        if header := _header(line):
            found = _Layout(text[:start], start + len(line), len(text), *header)
        elif not found and next(rle_header.find(line), None):
            return None
    # With no apgcode in sight, only that very word makes a header.
    return found if found and "apgcode" in map(_heading, found.header or ()) else None


def _is_comment(line: str) -> bool:
    """Return whether a line is a comment, an empty row, or one of Markdown's fences and rules."""
    return bool(re.match(r'[\s,;|":-]*$|\s*(?:"?#(?![,;\t])|```|~~~)', line[:1000]))


def _first_row(line: str) -> tuple[str, list[str]] | None:
    """Return the separator and cells of a line that has an apgcode as one of its cells."""
    if _CODE.search(line, 0, 10_000):
        for separator in (*_by_frequency(line), _SPACE):
            cells = _cells(line, separator)
            column = _code_column(cells)
            if column == 0 or (column is not None and (separator != _SPACE or cells[0].isdigit())):
                return separator if len(cells) > 1 else _SPACE, cells
    return None


def _header(line: str) -> tuple[str, list[str]] | None:
    """Return the separator and cells of a line that names columns."""
    if len(line) > 10_000:
        return None
    for separator in (*_by_frequency(line), _SPACE):
        cells = _cells(line, separator)
        known = [any(form.fullmatch(_heading(cell)) for form in _HEADINGS.values()) for cell in cells]
        if all(known) or (separator != _SPACE and any(_HEADINGS["code"].fullmatch(_heading(cell)) for cell in cells)):
            return separator, cells
    return None


def _by_frequency(line: str) -> list[str]:
    """Return the separators in a line. A comma comes last, since it is also found in numbers and names."""
    return sorted((mark for mark in _SEPARATORS if mark in line), key=lambda mark: (mark == ",", -line.count(mark)))


def _heading(cell: str) -> str:
    return " ".join(re.findall("[a-z]+", cell.lower()))


def _cells(record: str, separator: str) -> list[str]:
    if "\x1b" in record or "\0" in record:
        record = _TERMINAL_COLOUR.sub("", record).replace("\0", "")
    if separator == _SPACE:
        return [_unquoted(cell.strip()) for cell in record.split(None, 1)]
    try:
        cells = next(csv.reader([record], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        # The csv module refuses a very long cell.
        cells = record.split(separator)
    return [" ".join(cell.split()) for cell in cells]


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"')
    return cell


def _code_column(cells: list[str]) -> int | None:
    return next((column for column, cell in enumerate(cells) if _CODE.fullmatch(cell)), None)


def _records(text: str, table: _Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each row's first line, and its cells."""
    unclosed: list[str] = []
    opened = 0
    for number, _, line in lines_of(text, table.start, table.end):
        is_odd = table.separator != _SPACE and line.count('"') % 2 == 1
        # A quoted cell may go on over several lines, but a stray quote must not swallow the rows below it.
        if unclosed and _first_row(line) and (not is_odd or _first_row(unclosed[0])):
            yield opened, _cells(" ".join(unclosed), table.separator)
            unclosed = []
        if unclosed:
            unclosed.append(line)
            if is_odd:
                yield opened, _cells(" ".join(unclosed), table.separator)
                unclosed = []
        elif _is_comment(line):
            continue
        elif is_odd:
            opened, unclosed = number + 1, [line]
        else:
            yield number + 1, _line_cells(line, table.separator)
    if unclosed:
        yield opened, _cells(" ".join(unclosed), table.separator)


def _line_cells(line: str, separator: str) -> list[str]:
    """Return the cells of a line, which may have been typed in with another separator than the rest."""
    cells = _cells(line, separator)
    if _code_column(cells) is None and (other := _first_row(line)):
        return other[1]
    return cells


def _named_columns(header: list[str], sample: list[list[str]]) -> _Columns:
    headings = [_heading(cell) for cell in header]
    code = _code_column(sample[0]) if sample else None
    if code is None or code >= len(header) or "apgcode" in headings:
        code = headings.index("apgcode") if "apgcode" in headings else 0

    def column(role: str) -> int | None:
        fitting = [at for at, heading in enumerate(headings) if at != code and _HEADINGS[role].fullmatch(heading)]
        # Beside a column of occurrences, one called Number is only a rank.
        return min(fitting, key=lambda at: ("occur" not in headings[at], headings[at] == "number"), default=None)

    count, name = column("count"), column("name")
    if name is None:
        name = column("code")
    others = [cell for at, cell in enumerate(header) if cell and at not in (code, column("rule"))]
    if count is None and name is None and others:
        warn(
            f"no column is headed occurrences or name, so only the apgcodes were read, not {quoted(', '.join(others))}"
        )
    return _Columns(len(header), code, count, name, column("rule"), None if count is None else column("symmetry"))


def _inferred_columns(sample: list[list[str]]) -> _Columns:
    """Work out which column is which.

    With no header, a column that is mostly whole numbers holds counts. Failing that, the first text is the name.
    """
    if not sample:
        raise FormatError("the list has no rows")
    code = _code_column(sample[0]) or 0
    # Rows with only a code say nothing about the other columns.
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    width = widths.most_common(1)[0][0] if widths else 2
    counts, texts = [], []
    for at in [*range(code + 1, width), *range(code)]:
        filled = [cells for cells in sample if len(cells) > max(at, code) and cells[at]]
        numbers = [cells[at] for cells in filled if _is_count(cells[at]) and not _is_index(cells[at], cells[code])]
        if at < code and len(numbers) > 1 and _are_ranks(numbers):
            continue
        if numbers and 2 * len(numbers) >= len(filled):
            counts.append(at)
        elif filled:
            texts.append(at)
    if len(counts) > 1:
        raise FormatError("several columns hold numbers; add a header that calls one apgcode and one occurrences")
    if counts:
        return _Columns(width, code, count=counts[0])
    return _Columns(width, code, name=texts[0] if texts else code + 1)


def _is_count(cell: str) -> bool:
    cell = _narrowed(cell)
    return any(form.fullmatch(cell) for form in (_WHOLE, _GROUPED, _EXPONENT))


def _narrowed(cell: str) -> str:
    """Return a cell with ordinary digits. East Asian keyboards type digits of full width."""
    return re.sub("[\uff0c-\uff19]", lambda wide: unicodedata.normalize("NFKC", wide[0]), cell)


def _is_index(cell: str, code: str) -> bool:
    """Mark Niemiec names a still life by its population and its place in his list, as in 18.283."""
    population, point, _ = cell.partition(".")
    return bool(point) and code.startswith(f"xs{population}_")


def _are_ranks(numbers: list[str]) -> bool:
    return any(numbers == [str(first + place) for place in range(len(numbers))] for first in (0, 1))


def _row(line: int, cells: list[str], columns: _Columns, separator: str) -> Row:
    def cell(column: int | None) -> str:
        return cells[column] if column is not None and column < len(cells) else ""

    code, last = cell(columns.code), columns.width - 1
    if not _CODE.fullmatch(code):
        return Row(line, code, fault=f"{quoted(code)} is not an apgcode" if code else "the row has no apgcode")
    if any(cells[columns.width :]):
        # A name or a count was typed with commas in it, and no quotes round it.
        spill = separator.join(cells[last:]).rstrip(separator)
        if columns.name == last or (columns.count == last and cells[columns.width].isdigit()):
            cells = [*cells[:last], spill]
        elif columns.count != last:
            return Row(line, code, fault="the row has more cells than the others; put quotes round any with a comma")
    if cell(columns.rule) and "/" not in code:
        code += f"/{cell(columns.rule)}"
    row = Row(line, code, cell(columns.name) or None, symmetry=cell(columns.symmetry) or None)
    if columns.count is None or (row.name and not cell(columns.count)):
        return row
    try:
        return row._replace(occurrences=_count(_narrowed(cell(columns.count)), separator))
    except FormatError as error:
        return row._replace(fault=str(error))


def _count(cell: str, separator: str) -> int:
    if not cell:
        raise FormatError("the row has no count")
    if cell.isascii() and cell.isdigit() and len(cell) <= 30:
        return int(cell)
    if grouped := _GROUPED.fullmatch(cell):
        # Spreadsheets that group thousands with points save with semicolons. Elsewhere the point may be decimal.
        if separator != ";" and re.fullmatch(r"[0-9]+\.000", cell):
            raise FormatError(f"the count {cell} could be {cell[:-4]} or {cell[:-4]}000; write it in plain digits")
        return int(grouped[1].replace(grouped[2], ""))
    if whole := _WHOLE.fullmatch(cell):
        return int(whole[1])
    if exponent := _EXPONENT.fullmatch(cell):
        digits, length = exponent[1] + (exponent[2] or ""), int(exponent[3]) + 1
        if len(digits) < length:
            raise FormatError(f"the count {cell} has been rounded; save the column as whole numbers")
        if not digits[length:].strip("0"):
            return int(digits[:length])
    raise FormatError(f"the count {quoted(cell)} is not a whole number in plain digits")
