"""The rule and symmetry of a census, as its file's name or its heading gives them.

Catagolue's addresses end in RULE/SYMMETRY, such as b3s2-i34q/D2_+1, and people name their downloads after them.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote

from quadrat.errors import RuleError
from quadrat.rules.named import parse_name
from quadrat.rules.rulestrings import parse_rulestring

Census = tuple[str | None, str | None]
"""A rule and a symmetry. Each is None where nothing is said of it."""

# Each leading i inflates the soups, G and H are searches on a GPU, and _gO1s0 is a gutter.
_SYMMETRY = re.compile(
    r"(?<![A-Za-z0-9])"
    r"((?:i*(?:[CDGH][0-9]{1,2}(?:_[+x]?[124]o?|_xo?)?(?:_g[A-Z][0-9]s[0-9])?|1x256|2x128|4x64|8x32)"
    r"(?:(?:_[a-z]+)?_[Tt]est)?"
    r"|Mateon1_\w+?_Test|(?:[A-Za-z0-9]+_)?stdin|synthesis-costs))"
    r"(?![A-Za-z0-9])"
)
# In small letters only those that no rule ends in are safe: b3s23-c6 is a rule.
_SMALL_SYMMETRY = re.compile(r"(?<![a-z0-9])(i*)([gh]1|(?<!0-)c1|[cdgh][248]_(?:[+x]?[124]|x))(?![a-z0-9])")
_RULESTRING = re.compile(
    r"(?i)(?<![a-z0-9])(?:"
    r"map[a-z0-9+]{22,}"
    r"|r[0-9]+,c[0-9]+(?:,[a-z0-9.-]*[a-z0-9])+"
    r"|(?:g[0-9]+)?r[0-9]+b[0-9a-f]+s[0-9a-f]+z?(?![a-z0-9])"
    r"|(?:g[0-9]+)?(?:r[0-9]+)?b(?:[0-9][a-z0-9]*(?:-[a-z][a-z0-9]*)*?)??[/_-]?s(?![a-gi-uw-z])[a-z0-9]*"
    r"(?:-[a-z][a-z0-9]*)*(?:[/_][cg][0-9]+|/[0-9]+)?"
    r"|(?:g[0-9]+|r[0-9]+)+b[0-9][a-z0-9]*"
    r"|b[0-9]+[a-z0-9]*"
    r"|s[0-9]+[/_]?b[0-9]+"
    r")"
)
_PLAIN_WORDS = re.compile(
    r"(?i)(?:text)?census(?:es)?|catagolue|apg(?:search|luxe|mera|nano|codes?)|hauls?|soups?|logs?|objects|results"
    r"|counts|names|sample|data|export|copy|backup|my|of|new|old|all|sorted|symmetry|x[spq][0-9]*|v?[0-9]*"
)


def census_of(file_name: str) -> Census:
    """Return the rule and symmetry in the name of a census file.

    What stands in a rule's place is returned even if it is no rule that we know. Looking it up then fails,
    where None would have put the counts in Life.
    """
    stem = re.sub(r"(?i)(?:\.(?:csv|tsv|txt|log|gz|zip))+$", "", unquote(file_name))
    symmetry, before, after = _symmetry_in(stem)
    rule = _rulestring_in(f"{before} {after}")
    # Catagolue writes x before the name of a rule file, and such a name may have a rulestring in it.
    filed = re.fullmatch(r"(textcensus-)?(x(?![spq][0-9]*[-_])[a-z0-9_-]+)[-_]", before)
    if filed and (filed[1] or not rule):
        return filed[2], symmetry
    rule = rule or _rule_name_in(before, after, symmetry is not None)
    return rule, symmetry


def stated_in(heading: str) -> Census:
    """Return the rule and symmetry in the lines above a census: labelled, as in an apgsearch log, or in a title."""
    rule, symmetry = (_labelled(label, heading) for label in ("rule", "symmetry"))
    for line in heading.split("\n"):
        # A log's other lines hold seeds and digests, which may look like anything.
        if not line.lstrip().startswith(("@", "payosha256:")):
            found, before, after = _symmetry_in(line)
            spelt = _rulestring_in(f"{before} {after}")
            # In a title, a lone B2 or C4 is more likely a spreadsheet's cell.
            has_rule = spelt is not None and "s" in spelt.lower()
            if has_rule:
                rule = rule or spelt
            if has_rule or "census" in line.lower():
                symmetry = symmetry or found
    return rule, symmetry


def _labelled(label: str, heading: str) -> str | None:
    found = re.search(
        rf'(?im)^(?:[ \t]*@{label}[ \t]+|[#" \t]*{label}"? *[:=,;\t][ \t,;"]*)([^\s";]*[^\s";,])',
        heading,
    )
    return found[1] if found else None


def _symmetry_in(text: str) -> tuple[str | None, str, str]:
    """Return the last symmetry in a text, with what comes before and after it."""
    if found := list(_SYMMETRY.finditer(text)):
        last = found[-1]
        return last[1], text[: last.start()], text[last.end() :]
    if small := _SMALL_SYMMETRY.search(text):
        return small[1] + small[2].capitalize(), text[: small.start()], text[small.end() :]
    return None, text, ""


def _rulestring_in(text: str) -> str | None:
    found = _RULESTRING.search(text)
    if not found:
        return None
    # A hyphen may take letters away from a count, as in b3s2-i34q, or only begin the next word.
    rule, *pieces = re.sub(r"(?i)-(?=s[0-9]|s$)", "/", found[0]).split("-")
    for piece in pieces:
        is_word = piece.isalpha() and not _is_read_by(parse_rulestring, f"{rule}-{piece}")
        if is_word or _PLAIN_WORDS.fullmatch(piece):
            break
        rule += f"-{piece}"
    return rule


def _is_read_by(parse: Callable[[str], object], text: str) -> bool:
    try:
        return bool(text) and parse(text) is not None
    except RuleError:
        return False


def _rule_name_in(before: str, after: str, has_symmetry: bool) -> str | None:
    """Return a rule's name in a file's name, before or after its symmetry."""
    words_before, words_after = (
        [word for word in re.split(r"[\W_]+", text) if not _PLAIN_WORDS.fullmatch(word)] for text in (before, after)
    )
    is_census = has_symmetry or "census" in before.lower()
    # A name such as ETPCA-0347 is several words, of which some may be plain.
    for word in [re.sub(r"(?i)^(?:text)?census", "", before).strip(" -_."), *words_before, *words_after]:
        # Elsewhere, seeds.csv and maze.csv are only words.
        if (is_census or word.lower().endswith("life")) and _is_read_by(parse_name, word):
            return word
    return "-".join(words_before) if has_symmetry and words_before else None
