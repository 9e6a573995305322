"""Asking the catalog how to build something."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from quadrat.analysis import cells as arrays
from quadrat.colour.ancestry import Colours, from_keys
from quadrat.colour.colourings import MAX_LAPS
from quadrat.colour.subject import Subject, in_two_colours, is_least_cost, own_colours
from quadrat.errors import LimitError, QuadratError
from quadrat.formats import rle
from quadrat.hashlife.pattern import Pattern
from quadrat.rules.rule import automaton_of
from quadrat.store.database import Database
from quadrat.synthesis.recipes import layout
from quadrat.synthesis.recipes.costs import graph_to
from quadrat.synthesis.recipes.layout import PlacedStep
from quadrat.synthesis.recipes.routes import RouteSearch, as_coded
from quadrat.synthesis.steps import gliders, replay

MAX_ALTERNATIVES = 1000
_NEAREST = 3
# With up to this many colourings to try, it is quick to prove that none lasts.
_COUNTED = 4**12
# Smaller objects have pasts in plenty, so no proof that they can't be made is looked for.
_FEWEST_FORCED = 16


@dataclass(frozen=True, kw_only=True)
class RecipeStep:
    """A step is some `gliders` and the last step's output. After `generations` it is the next step's input,
    in place.
    """

    rle: str
    gliders: int
    generations: int
    any_colour: tuple[tuple[int, int], ...]
    """The corner of each glider's box whose colour doesn't matter."""
    source: str
    pattern: Pattern = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Alternative:
    """An alternative is a further recipe, which ends in another step."""

    cost: int
    steps: tuple[RecipeStep, ...]
    sheet: str
    """The steps side by side, as RLE."""
    pattern: Pattern = field(repr=False)
    """The sheet."""


@dataclass(frozen=True, kw_only=True)
class NearColouring:
    """This colouring has a recipe, and is `differing` from the one that was asked for in so many cells."""

    rle: str
    cost: int
    differing: int
    pattern: Pattern = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A recipe is the cheapest known route to build an object. If none is known, `cost` is None and `nearest`
    may help.
    """

    rule: str
    cost: int | None = None
    """In gliders."""
    cost_proved: bool = False
    """Whether no recipe at all can be cheaper. Otherwise the cost is only the least that is known."""
    steps: tuple[RecipeStep, ...] = ()
    sheet: str | None = None
    """The steps side by side, as RLE."""
    alternatives: tuple[Alternative, ...] = ()
    nearest: tuple[NearColouring, ...] = ()
    exhaustive: bool
    """False if some steps had too many colourings to try, so that a cheaper recipe may exist."""
    pattern: Pattern | None = field(default=None, repr=False)
    """The sheet."""
    impossible: str | None = None
    """Why there can be no recipe, if that has been proved."""
    unsearchable: str | None = None
    """Why salvos can't be searched for the object, if they can't."""


def routes_to(database: Database, subject: Subject, count: int = 1) -> RouteSearch:
    """Return a search, not yet begun, for so many routes to each colouring of the subject's shape."""
    graph = graph_to(database, gliders.plain_rule(subject.rule).digest, [subject.code])
    return RouteSearch(graph, [subject.code], subject.shapes, subject.palette, count)


def find(database: Database, subject: Subject, alternatives: int = 0) -> Recipe:
    """Return the cheapest known recipe for the subject in its own colours and place."""
    _check_request(subject, alternatives)
    _check_lasting(subject)
    code, colours = as_coded(subject)
    routes, laid_out = _laid_out(database, subject, alternatives)
    if not (laid_out or routes.complete) and (simpler := in_two_colours(subject)):
        # The search gave up, but one in just these two colours has far less to try.
        states = np.unique(subject.cells[:, 2])[[0, -1]]
        laid_out = [layout.recoloured(stages, states) for stages in _laid_out(database, simpler, alternatives)[1]]
    if not laid_out:
        reason = _why_impossible(subject)
        nearest = () if reason else _nearest(routes, code, colours, subject)
        return Recipe(
            rule=subject.rule.name, nearest=nearest, exhaustive=routes.complete or bool(reason), impossible=reason
        )
    best, *others = (_described(stages, subject) for stages in laid_out)
    return Recipe(
        rule=subject.rule.name,
        cost=best.cost,
        cost_proved=is_least_cost(best.cost),
        steps=best.steps,
        sheet=best.sheet,
        alternatives=tuple(others),
        exhaustive=routes.complete,
        pattern=best.pattern,
    )


def _check_request(subject: Subject, alternatives: int) -> None:
    if not 0 <= alternatives <= MAX_ALTERNATIVES:
        raise QuadratError(f"the number of alternatives must be from 0 to {MAX_ALTERNATIVES:,}")
    gliders.plain_rule(subject.rule)


def _laid_out(database: Database, subject: Subject, alternatives: int) -> tuple[RouteSearch, list[list[PlacedStep]]]:
    """Return the search for the subject's routes, and the steps of each route that it found."""
    code, colours = as_coded(subject)
    routes = routes_to(database, subject, alternatives + 1)
    wanted = routes.shape(code).least(colours)[0].tobytes()
    routes.explore(lambda _: routes.count(code, wanted) > alternatives)
    found = routes.to(code, wanted)
    return routes, [layout.lay_out(route, subject.cells, subject.observer, subject.palette) for route in found]


def _why_impossible(subject: Subject, in_its_colours: bool = True) -> str | None:
    """Return the proof that no gliders make the subject, in words, or None if none is found."""
    if len(subject.cells) < _FEWEST_FORCED:
        return None
    from quadrat.synthesis.recipes import forcing

    patch, how = forcing.forced_patch(subject.cycle, automaton_of(subject.shapes.rule)), "in any colours"
    if patch is None and in_its_colours and len(np.unique(subject.cells[:, 2])) > 1:
        cycle, how = subject.observer.cycle(subject.cells, forcing.MAX_PERIOD), "in these colours"
        patch = forcing.forced_patch(cycle, automaton_of(subject.rule)) if cycle else None
    if patch is None:
        return None
    count, how = np.count_nonzero(patch[:, 2]), f" {how}" if subject.palette.size > 1 else ""
    return f"no gliders can make it{how}: a patch with {count:,} of its cells has no past but itself"


def in_any_colours(database: Database, subject: Subject, colours: int, alternatives: int) -> Recipe:
    """Return the cheapest known recipe for the subject's shape in so many colours, lying as its apgcode decodes."""
    _check_request(subject, alternatives)
    subject.check_count(colours)
    _check_some_last(subject, colours)
    code, routes = subject.code, routes_to(database, subject)
    shape = routes.shape(code)

    def wanted() -> Colours:
        lasting = from_keys(routes.costs(code), len(shape.cells))
        return lasting[np.flatnonzero(shape.colour_counts(lasting) == colours)]

    routes.explore(lambda _: len(wanted()) > 0)
    if not len(found := wanted()):
        reason = _why_impossible(subject, in_its_colours=False)
        return Recipe(rule=subject.rule.name, exhaustive=routes.complete or bool(reason), impossible=reason)
    recipe = find(database, Subject(shape.coloured(found[0]), subject.rule), alternatives)
    return replace(recipe, exhaustive=recipe.exhaustive and routes.complete)


def _check_some_last(subject: Subject, colours: int) -> None:
    """Raise QuadratError if it is quick to prove that no colouring with so many colours lasts."""
    shape = subject.shape
    if subject.cycle.period == 1:
        if colours > len(shape.cells):
            raise QuadratError(f"it has only {len(shape.cells)} cells, so no recipe can leave it in {colours} colours")
        return
    # A few random colourings usually show that some last, which spares trying them all.
    drawn = np.random.default_rng(0).integers(0, colours, (256, len(shape.cells)), np.uint8)
    with suppress(LimitError):
        if (shape.colour_counts(shape.settled(drawn)[0]) == colours).any():
            return
        plain = Subject(arrays.plain(subject.cells), subject.rule)
        if colours == 2:
            shape = (in_two_colours(plain) or subject).shape
        shape.check_few(_COUNTED)
        counts = shape.counts()
        if not counts[colours]:
            cause = "one of them always takes over" if sum(counts.values()) == 1 else "each loses or gains a colour"
            raise QuadratError(f"no colouring of it in {colours} colours lasts, so no recipe can leave one: {cause}")


def _check_lasting(subject: Subject) -> None:
    """Raise QuadratError unless the subject's own colours return."""
    settled, (laps,) = subject.shape.settled(later := own_colours(subject))
    for _ in range(min(laps, MAX_LAPS)):
        later = subject.shape.later(later)
    if not np.array_equal(later, own_colours(subject)):
        runs = subject.rle(settled[0]).partition("\n")[2]
        raise QuadratError(f"these colours don't last, so no recipe leaves them; they become {runs}")


def _described(stages: list[PlacedStep], subject: Subject) -> Alternative:
    """Return some placed steps as users see them, with their sheet."""
    described = []
    for number, stage in enumerate(stages, 1):
        plural = "" if stage.gliders == 1 else "s"
        notes = [f"Step {number} of {len(stages)}: {stage.gliders} glider{plural}, {stage.generations} generations."]
        notes += [f"The glider at ({x}, {y}) may be any colour." for x, y in stage.any_colour]
        start = arrays.to_pattern(stage.cells, subject.rule).described(comments=notes)
        described.append(
            RecipeStep(
                rle=_text(start),
                gliders=stage.gliders,
                generations=stage.generations,
                any_colour=tuple(stage.any_colour),
                source=stage.source,
                pattern=start,
            )
        )
    sheet = arrays.to_pattern(layout.sheet(stages, subject.observer), subject.rule)
    cost = sum(stage.gliders for stage in stages)
    return Alternative(cost=cost, steps=tuple(described), sheet=_text(sheet), pattern=sheet)


def _text(pattern: Pattern) -> str:
    return "".join(rle.write(pattern))


def _nearest(routes: RouteSearch, code: str, wanted: Colours, subject: Subject) -> tuple[NearColouring, ...]:
    """Return the known colourings that are most like the wanted one, each turned and recoloured to fit it best."""
    shape, costs = routes.shape(code), routes.costs(code)
    if not costs:
        return ()
    best = from_keys(costs, len(shape.cells))
    for rows, image in shape.images(best.copy()):
        for recoloured in (exchange[image] for exchange in subject.palette.exchanges):
            closer = (recoloured != wanted).sum(axis=1) < (best[rows] != wanted).sum(axis=1)
            best[rows[closer]] = recoloured[closer]
    ranked = sorted(zip((best != wanted).sum(axis=1).tolist(), costs.values(), itertools.count()))
    placing, nearest = replay.placed(subject.cycle, subject.shapes)[2:], []
    for differing, cost, row in ranked[:_NEAREST]:
        cells = replay.unplaced(shape.coloured(best[row]), *placing)
        text, pattern = arrays.to_rle(cells, subject.rule), arrays.to_pattern(cells, subject.rule)
        nearest.append(NearColouring(rle=text, cost=cost, differing=differing, pattern=pattern))
    return tuple(nearest)
