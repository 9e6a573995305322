"""Drawing salvos at random, and keeping those that leave something wanted."""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, mix
from quadrat.synthesis.salvos.native.flight import fly, load, move, plan
from quadrat.synthesis.salvos.native.structs import STRIDE, Draw, Salvo, SalvoBoard, ShapeTable

_STEP, _SALT = 0x2D358DCCAA6C78A5, 0x4B33A62ED433D4A3
# The large board follows a salvo for this much longer, and with this many more cells.
_LONGER, _LARGER = 240, 120
# The least debris that an object counts as having if it does not last.
_DOOMED = 90


@inlined
def _below(draw: Draw, bound: int) -> int:
    """Return a random number below a bound, by Wang Yi's wyrand."""
    draw.state = draw.state + _STEP & (1 << 62) - 1
    bits: int = mix(draw.state, draw.state ^ _SALT) & 0xFFFFFFFF
    return bits * bound >> 32


@inlined
def _about(draw: Draw, most: int) -> int:
    return _below(draw, 2 * most + 1) - most


@native
def _compose(draw: Draw, salvo: Salvo) -> None:
    """Bring each part to a site, and then add the images of them all."""
    gliders, count = salvo.gliders, draw.fixed
    for part in range(draw.part_count):
        size, begin, choices = draw.parts[3 * part], draw.parts[3 * part + 1], draw.parts[3 * part + 2]
        chosen = at(draw.library, begin + 3 * size * _below(draw, choices))
        site = at(draw.sites, 4 * _below(draw, draw.site_count))
        x, y, delay = site[0], site[1], site[3] + _about(draw, draw.window)
        if count or draw.image_count:
            x, y = x + _about(draw, draw.spread), y + _about(draw, draw.spread)
        for i in range(size):
            move(at(chosen, 3 * i), site[2], x, y, delay, at(gliders, 3 * count))
            count += 1
    drawn, group = count, _below(draw, draw.group_count)
    for symmetry in range(group * draw.image_count, (group + 1) * draw.image_count):
        for i in range(draw.fixed, drawn):
            image, lane = at(draw.images, 5 * (4 * symmetry + gliders[3 * i])), gliders[3 * i + 1]
            gliders[3 * count] = image[0]
            gliders[3 * count + 1] = image[1] * lane + image[2]
            gliders[3 * count + 2] = gliders[3 * i + 2] + image[3] * lane + image[4]
            count += 1


@native
def _leaves_wanted(draw: Draw, salvo: Salvo, shapes: ShapeTable, small: SalvoBoard, large: SalvoBoard) -> bool:
    """Say whether a salvo leaves a wanted object.

    The small board is several times as quick, but what reaches its edge goes wrong. So the large one decides.
    """
    if not plan(salvo):
        return False
    if draw.small_first:
        if not fly(small, salvo, shapes, draw.keep, draw.generations, draw.most_cells):
            return False
        if shapes.debris == 0:
            return True
    if fly(large, salvo, shapes, draw.keep, draw.generations + _LONGER, draw.most_cells + _LARGER):
        return True
    # An object that is made and then destroyed can often be saved by a further glider.
    if not draw.small_first or shapes.limits[shapes.found] <= _DOOMED:
        return False
    if not fly(large, salvo, shapes, draw.keep, draw.generations - 2 * STRIDE, draw.most_cells + _LARGER):
        return False
    shapes.debris = max(shapes.debris, _DOOMED)
    return bool(shapes.debris < shapes.limits[shapes.found])


def sift(draw: Draw, salvo: Salvo, shapes: ShapeTable, small: SalvoBoard, large: SalvoBoard, count: int) -> int:
    """Try so many random salvos, or fewer if the hits fill their room. Return the number of hits."""
    hits, size = 0, 3 * salvo.count
    for _ in range(count):
        _compose(draw, salvo)
        if not _leaves_wanted(draw, salvo, shapes, small, large):
            continue
        hit = at(draw.hits, hits * (2 + size))
        hit[0], hit[1] = shapes.found, shapes.debris
        for i in range(size):
            hit[2 + i] = salvo.gliders[i]
        if not draw.every:
            shapes.limits[shapes.found] = shapes.debris
        hits += 1
        if hits == draw.hit_capacity:
            break
    return hits


def judge(
    draw: Draw, salvo: Salvo, shapes: ShapeTable, small: SalvoBoard, large: SalvoBoard, salvos: Pointer, count: int
) -> int:
    """For each of some salvos, write the object that it leaves, or -1, and the debris."""
    for number in range(count):
        load(salvo, salvos, number)
        if _leaves_wanted(draw, salvo, shapes, small, large):
            draw.hits[2 * number], draw.hits[2 * number + 1] = shapes.found, shapes.debris
        else:
            draw.hits[2 * number], draw.hits[2 * number + 1] = -1, 0
    return 0
