"""Keeping account of what is wrong with a node, so as to know where a catalyst would have to be to mend it."""

from quadrat.jit.compiler import inlined, native
from quadrat.jit.intrinsics import leading_zeros, trailing_zeros
from quadrat.search.catalyst.native import boards
from quadrat.search.catalyst.native.structs import FAR, Arena, CatalystForm, Damage, Space, TreeNode


@inlined
def begin(damage: Damage, since: int) -> None:
    damage.since, damage.west, damage.north, damage.east, damage.south = since, -FAR, -FAR, FAR, FAR


@inlined
def add_moment(damage: Damage, generation: int, left: int, top: int, last_x: int, last_y: int) -> None:
    """Allow for the damage being mended in this generation, when the wrong cells have this box."""
    damage.west, damage.north = max(damage.west, left + generation), max(damage.north, top + generation)
    damage.east, damage.south = min(damage.east, last_x - generation), min(damage.south, last_y - generation)


@native
def add_catalyst(
    damage: Damage,
    space: Space,
    now: Arena,
    resting: Arena,
    form: CatalystForm,
    placed: TreeNode,
    generation: int,
    layer: int,
) -> None:
    """Add a moment at which some cells in one of a catalyst's layers are wrong."""
    watched, column, x = boards.layer_of(space, form, generation, layer), placed.x >> 6, placed.x & 63
    columns, top, last_y = 0, FAR, -FAR
    for plane in range(space.planes):
        for y in range(placed.y, placed.y + form.height):
            west = boards.rows_of(space, now, column, plane)[y] ^ boards.rows_of(space, resting, column, plane)[y]
            east = (
                boards.rows_of(space, now, column + 1, plane)[y] ^ boards.rows_of(space, resting, column + 1, plane)[y]
            )
            wrong = boards.joined(west, east, x) & watched[y - placed.y]
            if wrong:
                columns, top, last_y = columns | wrong, min(top, y), max(last_y, y)
    add_moment(
        damage, generation, placed.x + trailing_zeros(columns), top, placed.x + 63 - leading_zeros(columns), last_y
    )


@inlined
def copy(source: Damage, target: Damage) -> None:
    target.since, target.west, target.north = source.since, source.west, source.north
    target.east, target.south = source.east, source.south
