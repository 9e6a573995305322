"""Patterns as PNG, GIF and SVG."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw

from quadrat.hashlife.measurement import Box
from quadrat.hashlife.pattern import Pattern
from quadrat.hashlife.viewport import shrinkage
from quadrat.pictures import svg
from quadrat.pictures.glyphs import Glyphs, glyphs_for
from quadrat.pictures.icons import icons_of
from quadrat.pictures.sampling import Pixels, Sampler, colours_of
from quadrat.rules.rule import Rule, grid_of

MAX_SIZE = 8000
# Pixels to a cell: the most that is given, and the least at which its own shape is worth drawing.
_LARGEST, _LARGEST_SKEWED, _SHAPED = 24, 56, 5
_SMOOTHING = 3
_MAX_VECTOR_CELLS = 50_000


@dataclass(frozen=True)
class Picture:
    """A picture has frames of one size. Unless they are shrunk, each of their pixels is a cell's state."""

    frames: list[Pixels]
    rule: Rule
    shrink: int
    size: int
    icons: bool
    whole: bool = False
    """Whether to show all of each frame on a skewed lattice too, and not just the part with live cells."""

    @property
    def glyphs(self) -> Glyphs:
        return glyphs_for(self.rule)

    def _cells(self, states: Pixels) -> list[list[int]]:
        ys, xs = np.nonzero(states)
        return np.column_stack([xs, ys, states[ys, xs]]).tolist()  # type: ignore[no-any-return]

    @cached_property
    def _view(self) -> tuple[svg.View, float]:
        ys, xs = np.nonzero(np.maximum.reduce(self.frames) | self.whole)
        across = xs + self.glyphs.skew * ys
        ends = [(xs[end], ys[end]) for end in (across.argmin(), across.argmax(), 0, -1)] if len(xs) else []
        view = svg.view_of([(int(x), int(y)) for x, y in ends], self.glyphs)
        return view, min(self.size / max(view[2:]), _LARGEST_SKEWED if self.glyphs.skew else _LARGEST)

    def images(self) -> list[Image.Image]:
        return list(map(self._image, self.frames))

    def _image(self, states: Pixels) -> Image.Image:
        if self.icons or not self.glyphs.has_shapes:
            return self._squares(states)
        view, scale = self._view
        if scale >= _SHAPED and not self.shrink:
            return self._shaped(states, view, scale)
        return self._skewed(states, view, scale) if self.glyphs.skew else self._squares(states)

    def _squares(self, states: Pixels) -> Image.Image:
        palette, states = np.array(self.rule.palette, np.uint8), np.pad(states, 1)
        scale = max(min(self.size // max(states.shape), 31 if self.icons else _LARGEST), 1)
        if scale < _SHAPED or self.shrink:
            return Image.fromarray(colours_of(states, self.rule.palette).repeat(scale, axis=0).repeat(scale, axis=1))
        if self.icons:
            stamps = np.array(
                [Image.fromarray(icon).resize((scale, scale), Image.Resampling.BOX) for icon in icons_of(self.rule)]
            )
        else:
            stamps = np.tile(palette[:, None, None], (1, scale, scale, 1))
            # Faint lines part the cells.
            stamps[:, 0] = stamps[:, :, 0] = (palette[0].astype(int) * 7 + 128) // 8
        return Image.fromarray(stamps[states].swapaxes(1, 2).reshape(len(states) * scale, -1, 3))

    def _shaped(self, states: Pixels, view: svg.View, scale: float) -> Image.Image:
        smoothing = _SMOOTHING if self.size <= 2000 else 1
        glyphs, fine = self.glyphs, scale * smoothing
        image = Image.new("RGB", (math.ceil(view[2] * fine), math.ceil(view[3] * fine)), glyphs.background)
        pen = ImageDraw.Draw(image)
        for x, y, state in self._cells(states):
            across, down = glyphs.at(x, y)
            for colour, points in glyphs.states[state]:
                pen.polygon(
                    [((across - view[0] + dx) * fine, (down - view[1] + dy) * fine) for dx, dy in points], colour
                )
        return image.reduce(smoothing)

    def _skewed(self, states: Pixels, view: svg.View, scale: float) -> Image.Image:
        """Draw a lattice too small for shapes. Each live cell lights the pixels where it lies, so none is lost."""
        scale, (ys, xs) = max(math.floor(scale), 1) if scale >= 1 else scale, np.nonzero(states)
        pixels = np.zeros((math.ceil(view[3] * scale) + 1, math.ceil(view[2] * scale) + 1), np.uint16)
        columns = ((xs + self.glyphs.skew * ys - view[0]) * scale).astype(int)
        rows = ((self.glyphs.rise * ys - view[1]) * scale).astype(int)
        for dy, dx in np.ndindex(math.ceil(scale), math.ceil(scale)):
            pixels[rows + dy, columns + dx] = states[ys, xs]
        return Image.fromarray(colours_of(pixels, self.rule.palette))

    def png(self) -> bytes:
        self.images()[0].save(data := io.BytesIO(), "PNG")
        return data.getvalue()

    def gif(self, per_second: float) -> bytes:
        first, *others = self.images()
        first.save(data := io.BytesIO(), "GIF", save_all=True, append_images=others, duration=1000 / per_second, loop=0)
        return data.getvalue()

    def svg(self) -> bytes:
        """Return SVG. Icons, and what has too many cells for shapes, go into it as a PNG."""
        if self.icons or self.shrink or np.count_nonzero(self.frames[0]) > _MAX_VECTOR_CELLS:
            (width, height), data = Image.open(io.BytesIO(png := self.png())).size, base64.b64encode(png).decode()
            size = f'width="{width}" height="{height}"'
            image = f'<image {size} style="image-rendering:pixelated" href="data:image/png;base64,{data}"/>'
            return (
                f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {size}>{image}</svg>'.encode()
            )
        return svg.draw(self._cells(self.frames[0]), self.glyphs, *self._view).encode()


def enclosing(patterns: Sequence[Pattern]) -> Box:
    """Return the box around some patterns, and around the whole of their grid if it is finite."""
    boxes = [pattern.bbox for pattern in patterns if pattern.bbox] or [(0, 0, 1, 1)]
    if (grid := grid_of(patterns[0].rule)) and grid.width and grid.height:
        boxes.append((*grid.bounds[:2], grid.width, grid.height))
    left, top = (min(box[axis] for box in boxes) for axis in (0, 1))
    right, bottom = (max(box[axis] + box[axis + 2] for box in boxes) for axis in (0, 1))
    return left, top, right - left, bottom - top


def picture(patterns: Sequence[Pattern], size: int, icons: bool = False, region: Box | None = None) -> Picture:
    """Return a picture of the region, or else of all the live cells, at most `size` pixels along a side."""
    box, rule, sampler = region or enclosing(patterns), patterns[0].rule, Sampler()
    shrink = shrinkage(box, size - 2, size - 2)
    if icons:
        icons_of(rule)
    frames = [sampler.sample(pattern, box, shrink).pixels for pattern in patterns]
    return Picture(frames, rule, shrink, size, icons, whole=region is not None)


def base64_png(pattern: Pattern, size: int) -> str:
    """Return a picture of a whole pattern, as text that a page or a line of JSON can hold."""
    return base64.b64encode(picture([pattern], size).png()).decode()
