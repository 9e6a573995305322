"""Patterns that can be asked for by name. Credits are as the Life Lexicon and Morita give them."""

import re
from functools import cache

from quadrat.errors import warn
from quadrat.rules.lookup import find_rule
from quadrat.rules.rule import Rule, automaton_of

_MORITAS_RULE = "ETPCA-0347"

# name: (title, credit, cells), in Life unless the name begins with etpca.
PATTERNS = {
    "block": ("Block", "", "2o$2o"),
    "beehive": ("Beehive", "", "b2o$o2bo$b2o"),
    "loaf": ("Loaf", "", "b2o$o2bo$bobo$2bo"),
    "boat": ("Boat", "", "2o$obo$bo"),
    "ship": ("Ship", "", "2o$obo$b2o"),
    "tub": ("Tub", "", "bo$obo$bo"),
    "pond": ("Pond", "", "b2o$o2bo$o2bo$b2o"),
    "eater": ("Eater 1", "Bill Gosper, 1971", "2o$obo$2bo$2b2o"),
    "blinker": ("Blinker", "John Conway, 1970", "3o"),
    "toad": ("Toad", "Simon Norton, 1970", "b3o$3o"),
    "beacon": ("Beacon", "John Conway, 1970", "2o$o$3bo$2b2o"),
    "clock": ("Clock", "Simon Norton, 1970", "2bo$obo$bobo$bo"),
    "pulsar": (
        "Pulsar",
        "John Conway, 1970",
        "2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$2b3o3b3o$o4bobo4bo$o4bobo4bo$o4bobo4bo2$2b3o3b3o",
    ),
    "pentadecathlon": ("Pentadecathlon", "John Conway, 1970", "2bo4bo$2ob4ob2o$2bo4bo"),
    "glider": ("Glider", "Richard K. Guy, 1970", "bo$2bo$3o"),
    "lwss": ("Lightweight spaceship", "John Conway, 1970", "bo2bo$o$o3bo$4o"),
    "mwss": ("Middleweight spaceship", "John Conway, 1970", "3bo$bo3bo$o$o4bo$5o"),
    "hwss": ("Heavyweight spaceship", "John Conway, 1970", "3b2o$bo4bo$o$o5bo$6o"),
    "r-pentomino": ("R-pentomino", "", "b2o$2o$bo"),
    "pi": ("Pi-heptomino", "", "3o$obo$obo"),
    "b-heptomino": ("B-heptomino", "", "ob2o$3o$bo"),
    "herschel": ("Herschel", "", "o$3o$obo$2bo"),
    "acorn": ("Acorn", "Charles Corderman", "bo$3bo$2o2b3o"),
    "rabbits": ("Rabbits", "Andrew Trevorrow, 1986", "o3b3o$3o2bo$bo"),
    "diehard": ("Diehard", "", "6bo$2o$bo3b3o"),
    "gosper-gun": (
        "Gosper glider gun",
        "Bill Gosper, 1970",
        "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o",
    ),
    "etpca-block": ("ETPCA block", "Kenichi Morita", "pApX$BpT"),
    "etpca-fin": ("ETPCA fin", "Kenichi Morita", "X$.pH"),
    "etpca-rotator": ("ETPCA rotator", "Kenichi Morita", "pX$H"),
    "etpca-glider": ("ETPCA glider", "Kenichi Morita", "HpXX$2.pH"),
    "etpca-gun": ("ETPCA three-way gun", "Kenichi Morita", "HpXX$2.pH5.X$9.pH"),
}


def _key(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


@cache
def _short_names() -> dict[str, str]:
    """Return the short name that each key stands for. Of two patterns with one key, the first wins."""
    return {_key(name): short for short, (title, *_) in reversed(PATTERNS.items()) for name in (short, title)}


def _short_name(name: str) -> str | None:
    return _short_names().get(_key(name))


def is_known(name: str) -> bool:
    """Return whether a pattern has this name, in some rule."""
    return bool(_short_name(name) or _short_name(f"etpca-{name}"))


def known_rle(name: str, rule: Rule | None = None) -> str | None:
    """Return the RLE file of a pattern, by its short name or its title.

    A name means the object of `rule`, where that rule has one: Morita's glider is not Conway's.
    """
    short = _short_name(name)
    if rule is not None and automaton_of(rule).particle_bits and is_known(name):
        if rule.digest == find_rule(_MORITAS_RULE).digest:
            short = _short_name(f"etpca-{name}") or short
        if short and not short.startswith("etpca"):
            warn(f"{name} is an object of Life, and {rule} has none of that name; its cells are read as particles")
    if short is None:
        return None
    title, credit, cells = PATTERNS[short]
    return f"#N {title}\n#O {credit}\n#r {_MORITAS_RULE if short.startswith('etpca') else 'B3/S23'}\n{cells}!\n"
