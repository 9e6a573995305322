"""Gustavo6046's CellArray (ConwayLife.com forums, July 2015), in its brace form and its XML form.

Cells are listed as X1Y1, counted from 1 at the bottom left, so Y runs up. docs/reference/formats.md has the reading
chosen where the thread is silent.
"""

import html
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from quadrat.counts import from_digits, to_digits
from quadrat.errors import FormatError, quoted
from quadrat.formats import run_length
from quadrat.formats.life106 import MAX_CELLS, check_position, pairs
from quadrat.formats.source import LazyPattern, Source, line_of, placed
from quadrat.hashlife import algebra
from quadrat.hashlife.construction import MAX_RUN, Canvas, Integers
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern, make_pattern
from quadrat.hashlife.quadtree import Quadtree
from quadrat.hashlife.universe import Universe

SIGNATURE = re.compile(r"(?im)^[ \t]*(?:CellArray[ \t]*[0-9.]*[ \t]*\(|<CellArray\b)")

_STRING = r'"(?:[^"\\]|\\.)*+"'
_BRACES = re.compile(rf"(?is)CellArray\s*[0-9.]*\s*\(((?:(?<==){_STRING}|[^{{}}])*?)\)\s*\{{([^{{}}]*+)\}}")
_ATTRIBUTE = re.compile(rf"(?s)[\s,;]*(\w+)\s*=\s*({_STRING}(?=[\s,;]|$)|.*?(?=[\s,;]+\w+\s*=|\s*$))")
_LIST = re.compile(r"(?i)[\s,;]*+(truecells|falsecells)\s*=\s*(?:\(([^()]*+)\)|\*)[\s,;]*+")
_CELLS = re.compile(r"(?i)[\s,]*+(?:X0*+[1-9][0-9]{0,17}+Y0*+[1-9][0-9]{0,17}+(?![0-9])[\s,]*+)*+")
_MOST_FILLED_ROWS = 1_000_000


@dataclass
class _Entry:
    attributes: dict[str, str]
    lists: dict[str, str]
    comments: list[str] = field(default_factory=list)


def read(text: str, source: Source) -> Iterator[LazyPattern]:
    if text.lstrip().startswith("<"):
        yield from _read_xml(text, source)
        return
    # Either form may stand in the middle of other text, as they do in the thread.
    position, within = 0, source
    for found in SIGNATURE.finditer(text):
        before, start = text[position : found.start()], found.start()
        within, position = within.after(before.count("\n")), start
        if "<" in found[0]:
            end = re.compile(r"(?i)</CellArray\s*>").search(text, start)
            yield from _read_xml(text[start : end.end() if end else len(text)], within)
        else:
            comments = [line.removeprefix(" ") for line in re.findall(r"(?m)^[ \t]*//(.*)", before)]
            yield partial(_read_braces, text, start + found[0].lower().index("c"), comments, within)


def _read_braces(text: str, start: int, comments: list[str], source: Source) -> Pattern:
    match = _BRACES.match(text, start)
    if not match:
        raise source.error(0, "expected CellArray1.0(...) {...}; the file may be cut short")
    entry, head, position = _Entry({}, {}, comments), match[1].strip(), 0
    while position < len(head):
        attribute = _ATTRIBUTE.match(head, position)
        if not attribute:
            raise source.error(0, f"expected Key=value, but found {quoted(head[position:])}")
        entry.attributes[attribute[1].lower()], position = _unquoted(attribute[2]), attribute.end()
    position = match.start(2)
    while text[position : match.end(2)].strip():
        listed = _LIST.match(text, position, match.end(2))
        if not listed:
            line = line_of(text[start:], position - start)
            raise source.error(line, "expected truecells=(...) or falsecells=(...)")
        _add_list(entry, listed[1], "*" if listed[2] is None else listed[2])
        position = listed.end()
    return _pattern(entry, source)


def _unquoted(value: str) -> str:
    try:
        return str(json.loads(value, strict=False)) if value.startswith('"') else value
    except ValueError:
        return value


def _add_list(entry: _Entry, name: str, cells: str) -> None:
    if cells.strip() != "*":
        entry.lists[name.lower()] = entry.lists.get(name.lower(), "") + "," + cells


def _read_xml(text: str, source: Source) -> Iterator[LazyPattern]:
    from defusedxml import DefusedXmlException, ElementTree

    # The text is already decoded, whatever it declares. A wrapper lets patterns stand side by side.
    text = re.sub(r"<\?xml[^>\n]*\?>", "", text)
    try:
        root = ElementTree.fromstring(text.lstrip() if "<!DOCTYPE" in text else f"<all>{text}</all>")
    except DefusedXmlException:
        raise FormatError("this is XML that declares entities, not a pattern; they are never expanded") from None
    except ElementTree.ParseError as error:
        raise source.error(error.position[0] - 1, f"the XML is malformed: {str(error).partition(':')[0]}") from None
    elements = [element for element in root.iter() if _tag(element) == "cellarray"]
    # A collection may itself be called CellArray.
    elements = [element for element in elements if not any(_tag(child) == "cellarray" for child in element)]
    if not elements:
        raise FormatError("this is XML, but holds no CellArray pattern")
    for element in elements:
        yield partial(_read_element, element, source)


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _read_element(element: Any, source: Source) -> Pattern:
    entry = _Entry({key.lower(): value for key, value in element.attrib.items()}, {})
    for child in element:
        attributes = {key.lower(): value for key, value in child.attrib.items()}
        if _tag(child) == "comment":
            entry.comments.append(child.text or "")
        elif _tag(child) in ("truecells", "falsecells") and set(attributes) <= {"locations"}:
            _add_list(entry, _tag(child), attributes.get("locations", child.text or ""))
        else:
            raise source.error(0, f"expected truecells or falsecells with locations, but found {quoted(child.tag)}")
    return _pattern(entry, source)


def _cells(entry: _Entry, name: str, source: Source) -> tuple[Integers, Integers]:
    text = entry.lists.get(name, "")
    good = _CELLS.match(text)
    if good and good.end() < len(text):
        raise source.error(0, f"{name} are written like X1Y1, from 1 up; found {quoted(text[good.end() :], 20)}")
    return pairs(text.translate(str.maketrans("XYxy,", "     ")))


def _pair(entry: _Entry, key: str, defaults: tuple[int, int], source: Source) -> tuple[int, int]:
    value = entry.attributes.get(key, "*")
    match = re.fullmatch(r"\*|([+-]?[0-9]+|\*),([+-]?[0-9]+|\*)", "".join(value.split()).strip("()"))
    if not match:
        raise source.error(0, f"{key} is two integers, like 3,3, or * for unknown; not {quoted(value)}")
    x, y = (
        default if part in (None, "*") else from_digits(part)
        for part, default in zip(match.groups(), defaults, strict=True)
    )
    return x, y


def _pattern(entry: _Entry, source: Source) -> Pattern:
    if not entry.lists:
        raise source.error(0, "the CellArray has neither truecells nor falsecells")
    known = {key: value for key, value in entry.attributes.items() if value.strip() not in ("*", "")}
    rule = source.rule(known.get("rule"))
    true, false = _cells(entry, "truecells", source), _cells(entry, "falsecells", source)
    most_x, most_y = (int(np.concatenate(axis).max(initial=0)) for axis in zip(true, false, strict=True))
    width, height = _pair(entry, "size", (most_x, most_y), source)
    if most_x > width or most_y > height:
        source.warn(f"its cells reach X{most_x}Y{most_y}, beyond its Size")
    left, top = _pair(entry, "topleft", (-(width // 2), height // 2), source)
    dx, dy = _pair(entry, "offset", (0, 0), source)
    generation, year = known.get("generation", "0").strip(), known.get("discoveryear", "").strip()
    if not re.fullmatch("-?[0-9]+", generation):
        raise source.error(0, f"the generation must be an integer, not {quoted(generation)}")

    def build(universe: Universe) -> Quadtree:
        def tree_of(xs: Integers, ys: Integers, length: int = 1) -> Quadtree:
            canvas = Canvas(universe)
            canvas.paint(xs, -ys, length, 1)
            return canvas.finish(left + dx - 1, height - top - dy)

        if "truecells" in entry.lists:
            tree = tree_of(*true)
            if algebra.combined(tree, tree_of(*false), algebra.inside).root:
                source.warn("it lists a cell in both truecells and falsecells; it is taken as alive")
        elif 0 < width <= MAX_RUN and 0 < height <= _MOST_FILLED_ROWS:
            box = tree_of(np.ones(height, np.int64), np.arange(1, height + 1), width)
            tree = algebra.combined(box, tree_of(*false), algebra.outside)
        else:
            raise source.error(0, f"falsecells alone need a Size from 1,1 to {MAX_RUN},{_MOST_FILLED_ROWS}")
        return tree if "topleft" in known or "offset" in known else placed(tree, rule)

    is_year = re.fullmatch("-?[0-9]{1,9}", year)
    comments = [*entry.comments, *([f"Discovered: {year}"] if year and not is_year else [])]
    comments += [f"Discoverer's e-mail: {known['discovereremail']}"] if "discovereremail" in known else []
    notes = Notes(known.get("name"), known.get("discoverer"), int(year) if is_year else None, tuple(comments))
    return make_pattern(rule, build, from_digits(generation), notes)


def _attributes(pattern: Pattern) -> tuple[str, dict[str, str]]:
    """Return the version, and the attributes as the brace form spells them."""
    x, y, width, height = check_position(pattern, "CellArray", MAX_CELLS)
    left, top = -(width // 2), height // 2
    attributes = {
        "Name": pattern.name or "*",
        "Discoverer": pattern.author or "*",
        "DiscoverYear": "*" if pattern.year is None else to_digits(pattern.year),
        "TopLeft": f"{left},{top}",
        "Size": f"{width},{height}",
    }
    if (x, -y) != (left, top):
        attributes["Offset"] = f"{x - left},{-y - top}"
    if pattern.rule.name != "B3/S23":
        attributes["Rule"] = pattern.rule.name
    if pattern.generation:
        attributes["Generation"] = to_digits(pattern.generation)
    return "1.01" if "Offset" in attributes else "1.0", attributes


def _locations(pattern: Pattern, separator: str) -> Iterator[str]:
    x, y, _, height = pattern.bbox or (0, 0, 0, 0)
    for number, cells in enumerate(run_length.cells_from(pattern, x - 1, y + height)):
        places = zip(cells.xs.tolist(), cells.ys.tolist(), strict=True)
        yield separator * (number > 0) + separator.join(f"X{column}Y{-row}" for column, row in places)


def write(pattern: Pattern) -> Iterator[str]:
    version, attributes = _attributes(pattern)
    yield from (f"// {comment}".rstrip() + "\n" for comment in pattern.comments)
    values = (
        v if re.fullmatch(r"[\w*,./:+-]*[\w*]", v) else json.dumps(v, ensure_ascii=False) for v in attributes.values()
    )
    yield f"CellArray{version}({' '.join(map('{}={}'.format, attributes, values))})\n{{\ntruecells=("
    yield from _locations(pattern, ",")
    yield ")\n}\n"


def write_xml(pattern: Pattern) -> Iterator[str]:
    version, attributes = _attributes(pattern)
    listed = " ".join(f'{key.lower()}="{_escaped(value)}"' for key, value in attributes.items())
    yield f'<CellArray version="{version}" {listed}>\n'
    yield from (f" <comment>{_escaped(comment)}</comment>\n" for comment in pattern.comments)
    yield ' <truecells locations="'
    yield from _locations(pattern, ", ")
    yield '" />\n</CellArray>\n'


def _escaped(text: str) -> str:
    return html.escape(text).replace("\t", "&#9;")


def xml_collection(parts: Iterable[str]) -> Iterator[str]:
    yield "<CellArrays>\n"
    yield from parts
    yield "</CellArrays>\n"
