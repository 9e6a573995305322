"""Families that other programs run and Quadrat doesn't, so that their rules are never just "not found"."""

import re

_COUNTS = "[0-9xyz]*"
_TOTALISTIC = rf"(b{_COUNTS}/?s{_COUNTS}|s{_COUNTS}/?b{_COUNTS}|{_COUNTS}/{_COUNTS})"
_STATES = "(/[cg]?[0-9]+)?"
_ISOTROPIC = "[-0-9a-z]*"
_JOINED = f"b[0-9][-0-9a-rt-z]*s{_ISOTROPIC}"
_LIST = "[-0-9,]*"

# Each family's spellings in Golly, LifeViewer, Catagolue and CAViewer, in lower case and without spaces.
_FAMILIES = {
    "alternating Margolus": r"m(s,d)?[0-9]+([,;][0-9]+){15}\|.*",
    "triangular Life-like": rf"{_TOTALISTIC}{_STATES}l[evoibr]?{_STATES}",
    "tripod Life-like": rf"{_TOTALISTIC}{_STATES}ht{_STATES}",
    "BSFKL": rf"b[0-9]*/?s[0-9]*/?f[0-9]*/?k[0-9]*/?l[0-9]*|r[0-9]+,b{_LIST}s{_LIST}f{_LIST}k{_LIST}l.*",
    "deficient": rf"b[0-9]{_ISOTROPIC}/s{_ISOTROPIC}/dp?[01]?(/n.*)?|{_JOINED}dp?|r[0-9]+,d[01],s.*",
    "extended Generations": rf"(b[0-9]{_ISOTROPIC}/s{_ISOTROPIC}|[0-9]*/[0-9]*)/d?[0-9]+(-[0-9]+)+"
    rf"|{_JOINED}d[0-9]+(-[0-9]+)*|r[0-9]+,b{_LIST}s{_LIST}g[0-9].*",
    "regenerating Generations": r"r[0-9]+,g[0-9]+,l[0-9]+,b.*",
    "integer HROT": r"r[0-9]+,i[0-9]+,s.*",
    "multistate cyclic": r"b[-0-9l]*/(m[-0-9l]*/)+s[-0-9l]*/c[0-9]+|r[0-9]+,c[0-9]+,b[-0-9l,]*m.*",
    "Symbiosis": r"(b[0-9]|r[0-9]+,).*symbiosis",
    "DeadlyEnemies": r"(b[0-9]|r[0-9]+,).*deadlyenemies",
    "Energetic": r"b[0-9].*energetic",
    "higher-range isotropic": r"(g[0-9]+/?)?b[0-9][-0-9a-z/]*(fc|fe|v2|/n?(k|c2|c3)|/nb)",
    "higher-range one-dimensional": r"r[0-9]+,c[0-9]+,w[0-9]+",
    "three-dimensional": r"3d[0-9,.]*/[0-9,.]*[fcehm]?|busyboxes[mw]?",
}


def unsupported_family(name: str) -> str | None:
    text = "".join(name.lower().split())
    return next((family for family, form in _FAMILIES.items() if re.fullmatch(form, text)), None)
