"""The images of lists of cells under symmetries: which are alike, and which has the least apgcode.

A symmetry is the four numbers of its matrix. `formats.apgcode` describes the code.
"""

from quadrat.jit.compiler import Pointer, inlined, native
from quadrat.jit.intrinsics import at, trailing_zeros

_FAR = 1 << 62
_STRIP, _LONGEST_RUN = 5, 39
_ZERO, _A, _W, _X, _Y, _Z, _UNDERSCORE = b"0awxyz_"


@inlined
def _moved(cells: Pointer, i: int, matrix: Pointer) -> tuple[int, int]:
    x, y = cells[3 * i], cells[3 * i + 1]
    return matrix[0] * x + matrix[1] * y, matrix[2] * x + matrix[3] * y


@inlined
def _holds(cells: Pointer, count: int, x: int, y: int, state: int) -> bool:
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) >> 1
        if (cells[3 * middle + 1], cells[3 * middle]) < (y, x):
            low = middle + 1
        else:
            high = middle
    return bool(cells[3 * low] == x and cells[3 * low + 1] == y and cells[3 * low + 2] == state)


def matching_images(cells: Pointer, target: Pointer, count: int, matrices: Pointer, matrix_count: int) -> int:
    """Return a bit for each symmetry that takes the cells to the target shifted. Both have `count` cells."""
    matching = 0
    for number in range(matrix_count):
        matrix, first_x, first_y, matched = at(matrices, 4 * number), _FAR, _FAR, 0
        for i in range(count):
            x, y = _moved(cells, i, matrix)
            if (y, x) < (first_y, first_x):
                first_x, first_y = x, y
        while matched < count:
            x, y = _moved(cells, matched, matrix)
            if not _holds(target, count, x - first_x + target[0], y - first_y + target[1], cells[3 * matched + 2]):
                break
            matched += 1
        matching |= int(matched == count) << number
    return matching


@inlined
def _digit(value: int) -> int:
    return _ZERO + value if value < 10 else _A + value - 10


@inlined
def _write_zeros(code: Pointer, length: int, zeros: int) -> int:
    while zeros >= 4:
        run = min(zeros, _LONGEST_RUN)
        code[length], code[length + 1] = _Y, _digit(run - 4)
        length, zeros = length + 2, zeros - run
    if zeros:
        code[length] = _ZERO if zeros == 1 else _W if zeros == 2 else _X
    return length + int(zeros > 0)


@inlined
def _write_plane(digits: Pointer, marks: Pointer, size: int, width: int, code: Pointer, length: int) -> int:
    """Write the digits that have a bit in `marks`, and leave both all zeros again."""
    begun, strip, unwritten = length, 0, 0
    for word in range(size // 64 + 1):
        while marks[word]:
            place = 64 * word + trailing_zeros(marks[word])
            marks[word] &= marks[word] - 1
            while place >= strip + width:
                code[length] = _Z
                length, strip, unwritten = length + 1, strip + width, strip + width
            length = _write_zeros(code, length, place - unwritten)
            code[length], digits[place] = _digit(digits[place]), 0
            length, unwritten = length + 1, place + 1
    return length if length > begun else _write_zeros(code, length, 1)


@native
def _write_code(
    cells: Pointer, count: int, matrix: Pointer, values: Pointer, digits: Pointer, marks: Pointer, code: Pointer
) -> int:
    left, top, right, bottom, planes = _FAR, _FAR, -_FAR, -_FAR, 0
    for i in range(count):
        x, y = _moved(cells, i, matrix)
        left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        planes |= values[cells[3 * i + 2]]
    width, length, plane = right - left + 1, 0, 0
    while planes >> plane:
        if plane:
            code[length], length = _UNDERSCORE, length + 1
        for i in range(count):
            if values[cells[3 * i + 2]] >> plane & 1:
                x, y = _moved(cells, i, matrix)
                place = (y - top) // _STRIP * width + x - left
                digits[place] |= 1 << (y - top) % _STRIP
                marks[place >> 6] |= 1 << (place & 63)
        length = _write_plane(digits, marks, ((bottom - top) // _STRIP + 1) * width, width, code, length)
        plane += 1
    return length


@inlined
def _comes_first(code: Pointer, other: Pointer, length: int) -> bool:
    for i in range(length):
        if code[i] != other[i]:
            return bool(code[i] < other[i])
    return False


def least_code(
    cells: Pointer,
    starts: Pointer,
    count: int,
    matrices: Pointer,
    matrix_count: int,
    values: Pointer,
    digits: Pointer,
    marks: Pointer,
    least: Pointer,
    code: Pointer,
) -> int:
    """Leave in `least` the least code of any image of `count` lists, with a zero byte after it.

    Return the number of the list times `matrix_count`, plus the number of the symmetry.
    """
    shortest, chosen = _FAR, 0
    for number in range(count):
        first, size = starts[number], starts[number + 1] - starts[number]
        for turn in range(matrix_count):
            length = _write_code(at(cells, 3 * first), size, at(matrices, 4 * turn), values, digits, marks, code)
            if length < shortest or (length == shortest and _comes_first(code, least, length)):
                shortest, chosen = length, number * matrix_count + turn
                for i in range(length):
                    least[i] = code[i]
                least[length] = 0
    return chosen
