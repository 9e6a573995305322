"""A pattern's name, discoverer and year, from its notes as the community writes them."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from quadrat.formats.source import PATTERN_FILE
from quadrat.hashlife.notes import Notes
from quadrat.hashlife.pattern import Pattern

_MOST_COMMENTS = 50
_LONGEST_LINE = 500
# Two digits from this one up are in the year of Life's discovery or later in that century.
_FIRST_SHORT_YEAR = 69

_WIKI_LINK = re.compile(
    r"(?i)conwaylife\.com/(?:(?:wiki|w)/index\.php\?title=([^\s&#]+)|wiki/(?!index\.php)([^\s?#]+))"
)
_NOBODY = re.compile(r"(?i)unknown(?: (?:author|discoverer))?|anon(?:ymous|\.)?|n/a|none|nobody|[?*-]*")
_E_MAIL = re.compile(r"[<(]?[\w.+-]++@[\w-]++(?:\.[\w-]++)+[>)]?")

_YEAR = r"(?:19|20)[0-9]{2}"
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?:\b(?:in|on|c\.|circa|before|early|late) |<=? ?)?(?<![\w#/.-])(?:"
    rf"(?:{_DAY} (?:of )?)?(?:{_MONTH}[-/])?{_MONTH}(?: {_DAY})?,? (?:of )?(?P<worded>{_YEAR})"
    rf"|(?:[0-9?]{{1,2}}/){{1,2}}(?P<slashed>{_YEAR}|[0-9]{{2}})"
    rf"|(?:[0-9]{{1,2}}[-.]){{2}}(?P<dotted>{_YEAR})"
    rf"|(?P<bare>{_YEAR})(?:s|(?:[-/.][0-9]{{1,4}}){{1,2}})?"
    r")(?![\w/])\?*"
)
# A program stamps a file with the time at which it wrote it, which says nothing of the discovery.
_TIME_STAMP = re.compile(rf"\b[A-Z][a-z]{{2}} {_MONTH} +[0-9]{{1,2}} [0-9:]{{8}} {_YEAR}")
_PERSON = r"[A-Z][\w'-]++(?: [A-Z]\.)*(?: (?:de|van|von))?(?: [A-Z][\w'-]++){1,2}"
_PEOPLE = rf"{_PERSON}(?:(?:,? and|,) {_PERSON})*"
_BYLINE = re.compile(rf"(?:(?:Found|Discovered) by ({_PEOPLE}),? |({_PEOPLE}), )")
_DATED_DISCOVERY = re.compile(r"(?:^(?:Found|Discovered)|\b(?:found|discovered)) (?=(?:in|on) )")
_ABOUT_ANOTHER = re.compile(r"(?i)\b(?:based|using|uses|with|variant|version|synthesis|components?|from)\b")


@dataclass(frozen=True)
class Credit:
    names: tuple[str, ...]
    """The best first. The others are aliases."""
    discoverer: str | None
    year: int | None


def credit_of(told: Pattern | Notes) -> Credit:
    """Return what a catalog should record. The pattern's own notes stay as its file has them."""
    comments = [comment.strip()[:_LONGEST_LINE] for comment in told.comments[:_MOST_COMMENTS]]
    author = _TIME_STAMP.sub("", told.author or "")
    discoverer, years = _people_in(author), _years_in(author)
    if not years and str(told.year) not in (told.author or "") and 0 < (told.year or 0) < 10_000:
        years = [told.year or 0]
    for comment in comments:
        people, year = _discovery_in(comment)
        if year and (not people or people == (discoverer or people)):
            discoverer, years = discoverer or people, years or [year]
    return Credit(_names(told.name, comments), discoverer, min(years, default=None))


def _names(name: str | None, comments: list[str]) -> tuple[str, ...]:
    """Return a pattern's names, the best first.

    Most of LifeWiki's files give their own file name as the pattern's, and link to the page that shows it.
    """
    file_name = PATTERN_FILE.fullmatch(name or "")
    if name and (not file_name or " " in name):
        return (name,)
    links = (link for comment in comments for link in _WIKI_LINK.finditer(comment))
    titles = [title for link in links if (title := _title(link[1] or link[2]))]
    if not titles:
        return ()
    if not file_name:
        return (titles[0],)
    stem = file_name[1]
    for title in titles:
        if _letters(title) == _letters(stem):
            return (title,)
    # The page is about something wider, or about a part, so its title alone would name the wrong thing.
    for title in (*titles, *(title.removesuffix("s") for title in titles)):
        parts = re.fullmatch(rf"(p[0-9]+)?{re.escape(_letters(title))}([0-9]*)", _letters(stem))
        if parts and (parts[1] or parts[2]):
            if parts[1] and title[1:2].islower():
                title = title[0].lower() + title[1:]
            return " ".join(filter(None, (parts[1], title, parts[2]))), stem
    return f"{titles[0]} ({stem})", stem


def _title(page: str) -> str | None:
    title = unquote(page).replace("_", " ").rstrip(".,;")
    if title.count(")") > title.count("("):
        title = title.removesuffix(")")
    # The pages of other rules' objects begin OCA:, and the other namespaces hold no objects.
    if re.match(r"(?:File|User|Talk|Category|Template|Special|LifeWiki|RLE)(?: talk)?:", title):
        return None
    title = "".join(filter(str.isprintable, title.removeprefix("OCA:"))).strip()
    return title[:1].upper() + title[1:]


def _letters(name: str) -> str:
    """Return what a title and its file name have in common."""
    letters = re.sub(r"[\W_]|minus|plus", "", name.lower())
    return re.sub(r"period(?=[0-9])", "p", letters)


def _people_in(credit: str) -> str | None:
    """Return a credit less its dates and addresses, or None if it names nobody."""
    people = []
    for part in credit.split(";"):
        words = _DATE.sub("", _E_MAIL.sub("", part[:_LONGEST_LINE]))
        words = re.sub(r"\(\s*\)|\?{2,}", "", words)
        words = re.sub(r"\s*,[\s,]*", ", ", " ".join(words.split())).replace(", (", " (").replace(" .", ".")
        words = words.strip(", ")
        if len(words) > 2 and words[0] == words[-1] and words[0] in "'\"":
            words = words[1:-1]
        if not _NOBODY.fullmatch(words):
            people.append(words)
    return "; ".join(dict.fromkeys(people)) or None


def _years_in(text: str) -> list[int]:
    years = [int(date[date.lastgroup or 0]) for date in _DATE.finditer(text)]
    return [year if year > 99 else year + (1900 if year >= _FIRST_SHORT_YEAR else 2000) for year in years]


def _discovery_in(comment: str) -> tuple[str | None, int | None]:
    """Return the people and year in a comment that is plainly about the pattern's own discovery."""
    byline = _BYLINE.match(comment)
    date = _DATE.match(comment, byline.end()) if byline else None
    if byline and date and (byline[1] or not comment[date.end() :].strip(". ")):
        return byline[1] or byline[2], _years_in(date[0])[0]
    found = _DATED_DISCOVERY.search(comment)
    opens_description = found and (found.start() == 0 or re.match(r"(?:An?|The) [^.]*$", comment[: found.start()]))
    if found and opens_description and not _ABOUT_ANOTHER.search(comment, 0, found.start()):
        date = _DATE.match(comment, found.end())
        return None, _years_in(date[0])[0] if date else None
    return None, None
