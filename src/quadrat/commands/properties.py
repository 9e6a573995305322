"""Presenting what is known about one object."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from quadrat.commands import output
from quadrat.properties import Census, Entry, Identity, Properties, growth_text

Namer = Callable[[str], str | None]
"""It gives the name of an apgcode, if that has one."""

_MOST_LISTED = 30


def print_properties(found: Properties, namer: Namer) -> None:
    """Print a table of the properties that apply to an identified pattern or an entry."""
    moves = any(found.displacement or ())
    periodic, oscillates = found.kind in ("oscillator", "spaceship"), found.kind == "oscillator"
    fields: dict[str, Any] = {
        "name": found.name,
        "kind": found.kind + (f" ({found.structure})" if found.structure else ""),
        "rule": found.rule,
        "apgcode": found.apgcode and output.shortened(found.apgcode, 200),
        "period": found.period,
        "mod": found.mod if periodic else None,
        "speed": found.speed,
        "heading": found.heading if isinstance(found, Identity) else None,
        "displacement": str(found.displacement) if moves else None,
        "growth": growth_text(found),
        "population": found.population,
        "particles": _particles(found),
        "box": None if found.width is None else f"{found.width:,} x {found.height:,}",
        "symmetry": found.symmetry,
        "heat": found.heat if periodic else None,
        "rotor": found.rotor if oscillates else None,
        "stator": found.stator if oscillates else None,
        "volatility": found.volatility if oscillates else None,
        "strict volatility": found.strict_volatility if oscillates else None,
        "works in": found.min_rule and f"{found.min_rule} to {found.max_rule}",
        "shape": found.shape and f"{_named(found.shape, namer)}, of period {found.shape_period:,}",
        "colours": found.colours,
        "colouring": found.colouring and output.shortened(found.colouring, 200),
        "colour period": found.colour_period,
        "lifespan": found.lifespan,
        "final population": found.final_population,
        "limit": found.limit if isinstance(found, Identity) else None,
        "note": found.note if isinstance(found, Identity) else None,
    }
    rows = [(label, output.cell(value)) for label, value in fields.items() if value is not None]
    for label in ("parts", "census", "escaping", "output"):
        rows += _listed(label, _census(getattr(found, label) or {}, namer))
    output.print_table(rows + (_history(found) if isinstance(found, Entry) else []))


def _particles(found: Properties) -> str | int | None:
    if found.max_particles in (None, found.particles):
        return found.particles
    return f"{found.particles:,} to {found.max_particles:,}"


def _named(code: str, namer: Namer) -> str:
    name = namer(code)
    return f"{name} ({output.shortened(code, 60)})" if name else output.shortened(code, 80)


def _census(counts: Census, namer: Namer) -> list[str]:
    width = len(f"{max(counts.values(), default=0):,}")
    lines = [f"{count:>{width},}  {_named(code, namer)}" for code, count in list(counts.items())[:_MOST_LISTED]]
    if len(counts) > len(lines):
        lines.append(f"and {len(counts) - len(lines):,} more; --json lists all")
    return lines


def _listed(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if number else label, line) for number, line in enumerate(lines)]


def credit(entry: Entry) -> str:
    """Return who found an entry and when, as one line."""
    who, year = entry.discoverer or "", str(entry.year or "")
    return who if year in who else f"{who}, {year}".removeprefix(", ")


def _cost(entry: Entry) -> str:
    if not entry.cost:
        return ""
    return f"{'' if entry.cost_proved else 'at most '}{entry.cost} glider{'s' * (entry.cost > 1)}"


def _history(entry: Entry) -> list[tuple[str, str]]:
    totals: Counter[tuple[str, str]] = Counter()
    for occurrence in entry.occurrences:
        totals[occurrence.source, occurrence.symmetry] += occurrence.count
    samples = [f"{each.seed}{sample} ({each.symmetry})" for each in entry.occurrences for sample in each.samples]
    notes = [line for origin in entry.origins for line in origin.note.splitlines() if line.strip()]
    rows = {
        "also called": [", ".join(name for name in entry.names if name != entry.name)],
        "cost": [_cost(entry)],
        "found by": [credit(entry)],
        "credited as": [entry.credit or ""],
        "occurrences": [f"{count:,} in {source}, {symmetry}" for (source, symmetry), count in totals.items()],
        "sample soups": [", ".join(samples[:3])],
        "from": [", ".join(dict.fromkeys(origin.source for origin in entry.origins))],
        "notes": [part for line in notes for part in output.wrapped(line, 100)],
        "stored as": [f"{entry.tree.nodes:,} shared nodes" if entry.tree else ""],
        "added": [entry.added or ""],
        "id": [str(entry.id)],
    }
    return [row for label, lines in rows.items() for row in _listed(label, list(filter(None, lines)))]
