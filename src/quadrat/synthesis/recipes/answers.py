"""Asking the catalog how to build something."""

import itertools
import math
from dataclasses import dataclass, field, replace

import numpy as np

from quadrat.analysis import canonical
from quadrat.analysis import cells as arrays
from quadrat.colour.ancestry import Colours, from_keys
from quadrat.colour.subject import Subject, in_two_colours, is_least_cost
from quadrat.errors import QuadratError
from quadrat.formats import rle
from quadrat.hashlife.pattern import Pattern
from quadrat.progress import Progress
from quadrat.store.database import Database
from quadrat.synthesis.recipes import layout
from quadrat.synthesis.recipes.constellations import ConstellationSearch, groups_of, objects_of
from quadrat.synthesis.recipes.costs import routes_to
from quadrat.synthesis.recipes.impossible import check_lasting, check_some_last, why_impossible
from quadrat.synthesis.recipes.layout import PlacedStep
from quadrat.synthesis.recipes.routes import RouteSearch, as_coded
from quadrat.synthesis.recipes.single_collisions import SingleCollisions
from quadrat.synthesis.salvos.targets import MAX_SIZE
from quadrat.synthesis.steps import gliders, replay

MAX_ALTERNATIVES = 1000
MOST_COLLISIONS = 2000
"""Of the collisions that make a shape, only so many are tried for its colours."""
_NEAREST = 3


@dataclass(frozen=True, kw_only=True)
class RecipeStep:
    """A step is some `gliders` and the last step's output. After `generations` it is the next step's input."""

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
    """A recipe is the cheapest known way to build a pattern. If none is known, its `cost` is None."""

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
    """If none is known, the most similar colourings that have one."""
    missing: tuple[str, ...] = ()
    """If none is known for a constellation, the RLE of each different part that has no recipe of its own."""
    exhaustive: bool
    """False if a limit left some colourings or arrangements untried, so that the known steps may do better."""
    pattern: Pattern | None = field(default=None, repr=False)
    """The sheet."""
    impossible: str | None = None
    """Why there can be no recipe, if that has been proved."""
    unsearchable: str | None = None
    """Why salvos can't be searched for the object, if they can't."""


def recipe_for(
    database: Database, subject: Subject, colours: int | None, alternatives: int, progress: Progress | None = None
) -> Recipe:
    """Return the cheapest known recipe for the subject as it is, or for its shape in any so many `colours`.

    `progress` is told of the making of the index of collisions, if that is needed and isn't yet there.
    """
    if not 0 <= alternatives <= MAX_ALTERNATIVES:
        raise QuadratError(f"the number of alternatives must be from 0 to {MAX_ALTERNATIVES:,}")
    gliders.plain_rule(subject.rule)
    subject.check_count(colours)
    if not subject.is_periodic:
        recipe = _by_one_collision(subject, colours, alternatives, progress)
    elif colours is None:
        recipe = _in_its_colours(database, subject, alternatives, progress)
    else:
        recipe = _in_any_colours(database, subject, colours, alternatives, progress)
    return replace(recipe, unsearchable=why_unsearchable(subject))


def why_unsearchable(subject: Subject) -> str | None:
    """Return the reason why salvos can't be searched for an object, or None if they can."""
    if not subject.is_periodic:
        return "it is no still life, oscillator or spaceship"
    size = max(arrays.size(replay.cycle_of(subject.code, subject.shapes).phases[0]))
    return f"it is {size:,} cells across, and the limit is {MAX_SIZE}" if size > MAX_SIZE else None


def _in_its_colours(database: Database, subject: Subject, alternatives: int, progress: Progress | None) -> Recipe:
    """Return the cheapest known recipe for a periodic subject in its own colours and place."""
    check_lasting(subject)
    routes, laid_out = _laid_out(database, subject, alternatives)
    # Where a search gives up, one in just the subject's two colours has far less to try.
    states = np.unique(subject.cells[:, 2])[[0, -1]]
    if not (laid_out or routes.complete) and (simpler := in_two_colours(subject)):
        laid_out = [layout.recoloured(stages, states) for stages in _laid_out(database, simpler, alternatives)[1]]
    cost = sum(stage.gliders for stage in laid_out[0]) if laid_out else math.inf
    recipe = Recipe(rule=subject.rule.name, exhaustive=routes.complete)
    if cost > 3 and groups_of(subject):
        search = ConstellationSearch(database, subject, progress)
        stages = search.steps(fewer_than=cost)
        if not (stages or laid_out or search.missing()):
            search = ConstellationSearch(database, subject, progress, thorough=True)
            stages = search.steps(fewer_than=cost)
        if not (stages or laid_out or search.complete) and (simpler := in_two_colours(subject)):
            stages = layout.recoloured(ConstellationSearch(database, simpler, progress).steps(cost) or [], states)
        if stages:
            laid_out = [stages, *laid_out[:alternatives]]
        missing = [] if laid_out else [arrays.to_rle(part.cells, part.rule) for part in search.missing()]
        recipe = replace(recipe, exhaustive=routes.complete and search.complete, missing=tuple(dict.fromkeys(missing)))
    elif not routes.costs(subject.code) and not laid_out:
        recipe = _by_one_collision(subject, None, alternatives, progress, routes.complete)
    if laid_out or recipe.cost:
        return _with_steps(recipe, laid_out, subject)
    if reason := why_impossible(subject):
        return Recipe(rule=subject.rule.name, exhaustive=True, impossible=reason)
    return replace(recipe, nearest=_nearest(routes, subject))


def _by_one_collision(
    subject: Subject, colours: int | None, alternatives: int, progress: Progress | None, exhaustive: bool = True
) -> Recipe:
    """Return the recipe of the first collisions in the index that make the subject, or its shape in so many colours."""
    collisions = SingleCollisions(subject, progress, colours)
    every = itertools.chain(collisions.of(2, MOST_COLLISIONS), collisions.of(3, MOST_COLLISIONS))
    # A symmetric pattern is made by each image of a collision, and the pairs have some collisions twice.
    found: dict[bytes, list[PlacedStep]] = {}
    for step in every:
        earlier = subject.shapes.advanced(arrays.plain(step.cells), max(step.generations - 1, 0))
        found.setdefault(bytes([step.gliders]) + canonical.least_seed(earlier, subject.shapes.rule).tobytes(), [step])
        if len(found) > alternatives:
            break
    # Collisions that went untried have three gliders, so they matter only if none was found.
    recipe = Recipe(rule=subject.rule.name, exhaustive=exhaustive and (collisions.complete or bool(found)))
    return _with_steps(recipe, list(found.values()), subject)


def _with_steps(recipe: Recipe, laid_out: list[list[PlacedStep]], subject: Subject) -> Recipe:
    """Return a recipe that has the first of some ways to build the subject, and the others as its alternatives."""
    if not laid_out:
        return recipe
    best, *others = (_described(stages, subject) for stages in laid_out)
    recipe = replace(recipe, cost=best.cost, cost_proved=is_least_cost(best.cost), alternatives=tuple(others))
    return replace(recipe, steps=best.steps, sheet=best.sheet, pattern=best.pattern)


def _laid_out(database: Database, subject: Subject, alternatives: int) -> tuple[RouteSearch, list[list[PlacedStep]]]:
    """Return the search for the subject's routes, and the steps of each route that it found."""
    routes = routes_to(database, subject, [subject.code], alternatives + 1)
    code, wanted = subject.code, routes.least(subject)
    routes.explore(lambda _: routes.count(code, wanted) > alternatives)
    found = routes.to(code, wanted)
    return routes, [layout.lay_out(route, subject.cells, subject.observer, subject.palette) for route in found]


def _in_any_colours(
    database: Database, subject: Subject, colours: int, alternatives: int, progress: Progress | None
) -> Recipe:
    """Return the cheapest known recipe for the subject's shape in so many colours."""
    check_some_last(subject, colours)
    code, routes = subject.code, routes_to(database, subject, [subject.code])
    shape = routes.shape(code)

    def wanted() -> Colours:
        lasting = from_keys(routes.costs(code), len(shape.cells))
        return lasting[np.flatnonzero(shape.colour_counts(lasting) == colours)]

    routes.explore(lambda _: len(wanted()) > 0)
    recipes = []
    if len(found := wanted()):
        recipes.append(
            _in_its_colours(database, Subject(shape.coloured(found[0]), subject.rule), alternatives, progress)
        )
    if in_parts := _coloured_by_parts(Subject(shape.cells, subject.rule), colours):
        recipes.append(_in_its_colours(database, in_parts, alternatives, progress))
    elif subject.cycle.period == 1 and not routes.costs(code):
        recipes.append(_by_one_collision(Subject(shape.cells, subject.rule), colours, alternatives, progress))
    exhaustive = routes.complete and all(recipe.exhaustive for recipe in recipes)
    if known := [recipe for recipe in recipes if recipe.cost]:
        return replace(min(known, key=lambda recipe: recipe.cost or 0), exhaustive=exhaustive)
    reason = why_impossible(subject, in_its_colours=False)
    return Recipe(rule=subject.rule.name, exhaustive=exhaustive or bool(reason), impossible=reason)


def _coloured_by_parts(subject: Subject, colours: int) -> Subject | None:
    """Return a shape with one colour for each object, and so many in all, or None if it has too few objects."""
    objects = objects_of(subject)
    if len(objects) < colours:
        return None
    painted = [each.cells * (1, 1, 0) + (0, 0, 1 + number % colours) for number, each in enumerate(objects)]
    return Subject(arrays.ordered(np.concatenate(painted)), subject.rule)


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


def _nearest(routes: RouteSearch, subject: Subject) -> tuple[NearColouring, ...]:
    """Return the known colourings that are most like the wanted one, each turned and recoloured to fit it best."""
    shape, costs, wanted = routes.shape(subject.code), routes.costs(subject.code), as_coded(subject)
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
