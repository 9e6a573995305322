"""Pictures of a pattern, and plots of its population."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from quadrat import files
from quadrat.counts import as_count, to_digits, whole
from quadrat.errors import QuadratError
from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern, checked_pattern
from quadrat.hashlife.viewport import state_counts
from quadrat.pictures import terminal
from quadrat.progress import Progress

_USUAL_SIZE = 800
_MOST_SERIES = 16


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """A drawing says what `draw` drew. The generation, population and box are those of its last frame."""

    generation: int
    population: int
    bbox: Box | None
    scale: int
    """The number of cells across each mark of a shrunken picture, and otherwise 1."""
    output: str | None = None
    """The file that was written. It has a `width` and `height` in pixels."""
    width: int | None = None
    height: int | None = None
    frames: int = 1
    text: str | None = None
    """The picture itself, where no file was asked for."""


@dataclass(frozen=True, kw_only=True)
class Plot:
    """A plot has a population for each of its generations."""

    generations: tuple[int, ...]
    populations: tuple[int, ...]
    states: tuple[tuple[int, ...], ...]
    """In a rule with 2 to 16 live states, the populations of state 1, of state 2, and so on."""
    output: str | None = None


def draw(
    pattern: Pattern,
    output: str | os.PathLike[str] | None = None,
    *,
    generations: int | str | None = None,
    region: Sequence[int] | None = None,
    size: int = _USUAL_SIZE,
    icons: bool = False,
    fps: float = 10,
    columns: int = 200,
    rows: int = 100,
    colour: bool = False,
    progress: Progress | None = None,
) -> Drawing:
    """Draw a pattern, however large, to a file or as text.

    Args:
        pattern: What to draw.
        output: A .png, .svg or .gif file. With none, the result has the picture as its `text`.
        generations: How far to advance it first. A GIF shows the way there, and by default one period.
        region: The (x, y, width, height) to show. By default it is all the live cells.
        size: The most pixels along a side.
        icons: Whether to use the rule file's @ICONS.
        fps: A GIF's frames a second.
        columns: The most characters across a picture in text.
        rows: The most lines of a picture in text.
        colour: Whether text has a terminal's colours.
        progress: A function that is called with the share of the run that is done.

    Returns:
        A `Drawing` that describes the picture.

    Raises:
        QuadratError: An argument is out of range, or the file can't be written.

    Example:
        >>> print(quadrat.draw(quadrat.load("3o$o!")).text)
        OOO
        O..
    """
    checked_pattern(pattern)
    count = None if generations is None else as_count(generations, "generations")
    box = None if region is None else _checked_region(region)
    if output is None:
        later = pattern.advanced(count or 0, progress=progress)
        return _as_text(later.cropped(*box) if box else later, box, columns, rows, colour)

    from PIL import Image

    from quadrat.pictures import images

    kind = _checked_suffix(output, ("png", "svg", "gif"))
    if not 16 <= whole(size, "size") <= images.MAX_SIZE:
        raise QuadratError(f"a picture's size is from 16 to {images.MAX_SIZE:,} pixels", option="size")
    if not 0.1 <= fps <= 100:
        raise QuadratError("a GIF has from 0.1 to 100 frames a second", option="fps")
    frames = _film(pattern, count, size) if kind == "gif" else [pattern.advanced(count or 0, progress=progress)]
    if box:
        frames = [frame.cropped(*box) for frame in frames]
    picture = images.picture(frames, size, icons, box)
    if kind == "svg":
        data = picture.svg()
        width, height = (int(number) for number in re.findall(rb' (?:width|height)="([0-9]+)"', data)[:2])
    else:
        data = picture.gif(fps) if kind == "gif" else picture.png()
        width, height = Image.open(io.BytesIO(data)).size
    with files.replacing(Path(output)) as stream:
        stream.write(data)
    return Drawing(
        generation=frames[-1].generation,
        population=frames[-1].population,
        bbox=frames[-1].bbox,
        scale=1 << picture.shrink,
        output=os.fspath(output),
        width=width,
        height=height,
        frames=len(frames),
    )


def watch(
    pattern: Pattern,
    generations: int | str | None = None,
    *,
    step: int | str = 1,
    columns: int = 200,
    rows: int = 21,
    colour: bool = False,
) -> Iterator[Drawing]:
    """Draw a pattern as text again and again while it runs, with a view that follows it.

    Args:
        pattern: What to watch.
        generations: How long to watch for. By default there is no end.
        step: The generations between pictures.
        columns: The most characters across a picture.
        rows: The most lines of a picture.
        colour: Whether the text has a terminal's colours.

    Returns:
        An iterator of `Drawing`, which begins with the pattern as it is.

    Raises:
        QuadratError: The step is less than 1, or the generations are negative.
    """
    checked_pattern(pattern)
    stride = as_count(step, "step")
    end = None if generations is None else pattern.generation + as_count(generations, "generations")
    if stride < 1:
        raise QuadratError("a step must be at least 1 generation", option="step")
    if end is not None and end < pattern.generation:
        raise QuadratError("the generations to watch can't be negative", option="generations")

    def drawings(now: Pattern) -> Iterator[Drawing]:
        view = None
        while True:
            view = terminal.following(view, now.bbox)
            yield _as_text(now, view, columns, rows, colour)
            if now.generation == end:
                return
            now = now.advanced(stride if end is None else min(stride, end - now.generation))

    return drawings(pattern)


def plot(
    pattern: Pattern,
    generations: int | str,
    output: str | os.PathLike[str] | None = None,
    *,
    points: int = 1000,
    progress: Progress | None = None,
) -> Plot:
    """Follow a pattern's population, and draw it if a file is named.

    Args:
        pattern: What to run.
        generations: How far to run it.
        output: A .csv file for the figures, or a .png, .svg or .pdf, which needs matplotlib.
        points: The most further generations to look at. They are a power of two apart.
        progress: A function that is called with the share that is done.

    Returns:
        A `Plot` with the figures.

    Raises:
        QuadratError: The file can't be written, or matplotlib is missing.
        LimitError: A picture is wanted of numbers over 10^300.

    Example:
        >>> quadrat.plot(quadrat.load("r-pentomino"), 3).populations
        (5, 6, 7, 9)
    """
    from quadrat.pictures import animation, plots

    checked_pattern(pattern)
    count = as_count(generations, "generations")
    if whole(points, "points") < 2:
        raise QuadratError("a plot needs at least 2 points", option="points")
    kind = None if output is None else _checked_suffix(output, (*plots.FORMATS, "csv"))
    if kind in plots.FORMATS:
        # This fails before the run if matplotlib is missing.
        plots.new_figure()
    by_state = 2 <= pattern.rule.states - 1 <= _MOST_SERIES
    times, counts = [], []
    for now in animation.moments(pattern, count, points):
        times.append(now.generation)
        counts.append([now.population, *(state_counts(now) if by_state else ())])
        if progress and count:
            progress((now.generation - pattern.generation) / count)
    if output is not None and kind is not None:
        title = f"{pattern.name or 'Population'} in {pattern.rule}"
        data = _csv(times, counts) if kind == "csv" else plots.draw(times, counts, pattern.rule, title, kind)
        with files.replacing(Path(output)) as stream:
            stream.write(data)
    populations, *states = zip(*counts, strict=True)
    written = None if output is None else os.fspath(output)
    return Plot(generations=tuple(times), populations=populations, states=tuple(states), output=written)


def _film(pattern: Pattern, generations: int | None, size: int) -> list[Pattern]:
    from quadrat.pictures import animation

    if generations is None:
        return animation.loop(pattern)
    # Larger frames are fewer, so that they all fit in memory.
    most = animation.MAX_FRAMES * _USUAL_SIZE**2 // max(size, _USUAL_SIZE) ** 2
    return list(animation.moments(pattern, generations, max(most, 2)))


def _as_text(pattern: Pattern, box: Box | None, columns: int, rows: int, colour: bool) -> Drawing:
    if whole(columns, "columns") < 10 or whole(rows, "rows") < 4:
        raise QuadratError("a picture in text needs at least 10 columns and 4 rows")
    text, scale = terminal.text_of(pattern, box or pattern.bbox or (0, 0, 1, 1), columns, rows, colour)
    return Drawing(
        generation=pattern.generation, population=pattern.population, bbox=pattern.bbox, scale=scale, text=text
    )


def _csv(times: list[int], counts: list[list[int]]) -> bytes:
    lines = [["generation", "population", *(f"state {state}" for state in range(1, len(counts[0])))]]
    lines += [[to_digits(number) for number in (time, *row)] for time, row in zip(times, counts, strict=True)]
    return "".join(",".join(line) + "\n" for line in lines).encode()


def _checked_region(region: Sequence[int]) -> Box:
    numbers = [whole(number, "each number of a region") for number in region]
    if len(numbers) != 4 or min(numbers[2:]) < 1:
        raise QuadratError("a region is x, y, width and height, and its sides are at least 1", option="region")
    x, y, width, height = numbers
    return x, y, width, height


def _checked_suffix(output: str | os.PathLike[str], allowed: tuple[str, ...]) -> str:
    """Fail before the work if the result would have nowhere to go."""
    if not isinstance(output, str | os.PathLike):
        raise QuadratError(f"a file is given as a path, not as {type(output).__name__}")
    path = Path(output)
    if (suffix := path.suffix.lower()[1:]) not in allowed:
        raise QuadratError(f"{path}: its suffix must be one of .{', .'.join(allowed)}")
    files.check_writable(path)
    return suffix
