"""The line `x = 3, y = 3, rule = B3/S23` of an RLE: telling it from prose, and from the words and cells after it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from quadrat.counts import from_digits
from quadrat.errors import QuadratError, quoted
from quadrat.formats.source import Source, line_of
from quadrat.rules.lookup import find_rule
from quadrat.rules.rule import Rule

# A header may follow a forum's "Code: Select all" on its line, but is never in a comment.
_HEADER = re.compile(r"(?im)^(?![ \t]*[#!])[^\n=]{0,200}?\b(x[ \t]*=[ \t]*-?[0-9]+[ \t,;]*y[ \t]*=)")
_KEY = re.compile(r"(?:^|[,;\s]|(?<=[0-9])(?=[yYrR]))([A-Za-z]+)\s*=(?!=)")
_SYMBOLS = "0-9bo.A-Xp-z"
# The expressions that a tidy file never needs are left as text, since compiling them would slow every start.
# Each of these three begins after `y =`.
_TIDY_END = re.compile(r"(?im)[ \t]*-?[0-9]++[ \t,;]*+(?:$|[a-z]+[ \t]*=)")
_CELLS_BESIDE = r"[^\n$!]*+(?:\$|(?<=[boA-X])!)"
_CELLS_BELOW = rf"(?m).*+\s++(?:#.*+\s++)*+[{_SYMBOLS}$ \t]*+(?:!|$(?<!\n))"
# A space inside a rule stands beside a slash, colon or bar, or before a part such as S23, 40 or NM.
_BEFORE_REMARK = re.compile(r"(?<![/:|\s])[,;]?\s++(?![/:|]|[A-Z]?[0-9]|(?:N\S+|[BSHV]),?(?:\s*$|\s*[/:,]))")
_NOTATION = r"(?i)\S*/|b[0-9]*s[0-9]"
_RUN = r"([1-9][0-9]{0,17})?(?:[bo.]|[p-y]?[A-X])"
_LONGEST_GLUED = 300
_MOST_WORDS = 30


class Header(NamedTuple):
    size: tuple[int, int]
    rule: str | None
    end: int
    """Where the cells begin. They are on the same line if a paste lost its line breaks."""


def find(text: str) -> Iterator[re.Match[str]]:
    """Yield each header in a text.

    Going from one equals sign to the next skips a large body far faster than the expression would.
    """
    position = 0
    while (sign := text.find("=", position)) >= 0:
        match = _HEADER.match(text, text.rfind("\n", 0, sign) + 1)
        if match and not _is_prose(match):
            yield match
        position = text.find("\n", sign) + 1 or len(text)


def _is_prose(match: re.Match[str]) -> bool:
    """Return whether what looks like a header is none. People also write `x = 5, y = 7` in sentences."""
    text, end = match.string, match.end()
    is_tidy = _TIDY_END.match(text, end)
    if not text[match.start() : match.start(1)].strip():
        return not (is_tidy or re.compile(_CELLS_BESIDE).match(text, end) or re.compile(_CELLS_BELOW).match(text, end))
    return not (re.compile(_CELLS_BESIDE).match(text, end) or (is_tidy and re.compile(_CELLS_BELOW).match(text, end)))


def fields(text: str) -> Iterator[tuple[str, str]]:
    """Yield each key and its value. Text before the first key comes under the key ""."""
    before, *rest = _KEY.split(text)
    if before.strip():
        yield "", before.strip()
    for key, value in zip(rest[::2], rest[1::2], strict=True):
        yield key.lower(), value.strip(" \t,;")


def read(match: re.Match[str], source: Source) -> Header:
    text, start = match.string, match.start(1)
    source = source.after(line_of(text, start))
    end = _end(text, start, source)
    sizes, rule = {}, None
    for key, value in fields(text[start:end]):
        if key in ("x", "y"):
            if not re.fullmatch("-?[0-9]+", value):
                raise source.error(0, f"expected a number after {key} =, but found {quoted(value)}")
            sizes[key] = from_digits(value)
        elif key in ("rule", "rules"):
            rule = _without_remark(value.strip("\"'"), source) or rule
        else:
            source.warn(f"the header's {key} = {quoted(value)} is not understood, and was left out")
    return Header((sizes.get("x", 0), sizes.get("y", 0)), rule, end)


def _without_remark(value: str, source: Source) -> str:
    """Return a header's rule without the words after it.

    Golly's rule ends at the first space. Ours may hold spaces, as in Day & Night, so the longest name wins.
    """
    cuts = [gap.start() for gap in _BEFORE_REMARK.finditer(value)][:_MOST_WORDS]
    if not cuts or source.override:
        return value
    # The letters of a word such as "cake" would pass for part of an isotropic rule.
    if not re.match(_NOTATION, value):
        cuts = [len(value), *reversed(cuts)]
    for cut in cuts:
        if _rule_called(value[:cut], source):
            if cut < len(value):
                source.warn(f"the words {quoted(value[cut:].lstrip(',; '))} after the header's rule were left out")
            return value[:cut]
    return value


def _rule_called(name: str, source: Source) -> Rule | None:
    try:
        return find_rule(name, source.folders)
    except QuadratError:
        return None


def _end(text: str, start: int, source: Source) -> int:
    line_end = text.find("\n", start)
    if line_end < 0:
        line_end = len(text)
    mark = re.compile("[$!]").search(text, start, line_end)
    if not mark:
        return line_end
    sign = text.rfind("=", start, mark.start())
    words = list(re.compile(r"\S+").finditer(text, sign + 1, mark.start()))
    if len(words) == 1 and words[0].end() == mark.start():
        return _unglued(text, start, words[0], source)
    # The cells are the words before the mark that could be cells. If the last can't, the mark ends a remark.
    end = line_end if words and words[-1].end() == mark.start() else mark.start()
    while len(words) > 1 and re.fullmatch(f"[{_SYMBOLS}]+", words[-1][0]) and not words[-2][0].endswith(("/", ":")):
        end = words.pop().start()
    return end


def _unglued(text: str, start: int, word: re.Match[str], source: Source) -> int:
    """Return where the last value ends in a word such as B3/S23bo, which runs into the cells.

    The header's size decides.
    """
    header = dict(fields(text[start : word.start()]))
    width = int(header["x"]) if re.fullmatch("[0-9]{1,18}", header.get("x", "")) else 0
    glued = word[0][:_LONGEST_GLUED]
    cuts = [cut for cut in range(1, len(glued) + 1) if _is_row(glued[cut:], width)]
    if not header.keys() & {"rule", "rules"}:
        body = text[word.end() :].partition("!")[0]
        height = 1 + sum(int(count or 1) for count in re.findall(r"(?<![0-9])([0-9]{0,18})\$", word[0][-1:] + body))
        cuts = [cut for cut in cuts if glued[:cut] == str(height)]
    else:
        rules = {cut: rule for cut in cuts[:_MOST_WORDS] if (rule := _rule_called(glued[:cut], source))}
        # Programs write a rule in its usual spelling, so B3/S232bo is not in the rule B3/S232.
        cuts = [cut for cut, rule in rules.items() if rule.name == glued[:cut]] or list(rules)
    if len(cuts) != 1:
        choices = " or ".join(quoted(glued[:cut]) for cut in cuts)
        doubt = f", and may end with {choices}" if cuts else ""
        raise source.error(0, f"the header runs into the cells at {quoted(glued)}{doubt}; put a line break after it")
    return word.start() + cuts[0]


def _is_row(runs: str, width: int) -> bool:
    """Return whether these are the runs of a row that is no wider than `width`. It may end in the count of a $."""
    runs = runs.rstrip("0123456789")
    if re.sub(_RUN, "", runs):
        return False
    return not width or sum(int(count or 1) for count in re.findall(_RUN, runs)) <= width
