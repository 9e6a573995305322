"""Answering a viewer's requests: do what is asked, and send back only the pixels in view.

A request is a JSON object whose `do` names an action. A reply is a JSON object and some bytes, which are compressed:
the pixels, or the pattern's text. Whole numbers that may be large travel as strings, since JavaScript would round them.
"""

import time
import zlib
from collections.abc import Callable, Iterable

import quadrat
from quadrat.counts import abbreviated, parse_count, to_digits
from quadrat.errors import QuadratError, collected_warnings, warn
from quadrat.hashlife.pattern import Pattern
from quadrat.pictures.glyphs import css, glyphs_for, spots_of
from quadrat.pictures.sampling import Sampler
from quadrat.rules.lookup import chosen
from quadrat.rules.rule import Rule, grid_of
from quadrat.web import limits, pasting, wording
from quadrat.web.viewer.camera import MAX_SIDE, MAX_ZOOM, MIN_ZOOM, Camera, extent_of
from quadrat.web.viewer.editor import Editor
from quadrat.web.viewer.journal import Message, Recorder, pattern_from, snapshot_of

# With more cells than this, the pattern's text is macrocell and not RLE.
_MAX_RLE_CELLS = 1_000_000


class Session:
    """Answers one view's requests, each within `seconds`. The catalog is opened only when a name is needed."""

    def __init__(
        self, editor: Editor, seconds: float, catalog: "Callable[[], quadrat.Catalog | None]" = lambda: None
    ) -> None:
        self.editor, self._is_stopped = editor, False
        self._seconds, self._catalog, self._sampler = seconds, catalog, Sampler()
        self._deadline, self._recorder, self._has_run = 0.0, Recorder(), False

    def stop(self, stopped: bool = True) -> None:
        """From another thread, stop the request in hand; or, before the next one, take that back."""
        self._is_stopped = stopped

    def answer(self, request: Message) -> tuple[Message, bytes]:
        """Return the reply to a request, and its bytes. After an `error` the pattern is as it was.

        A request may say which state is `shown`, and is refused in any other. If it asks to `keep` its work, the
        reply has the `records` that would do it again.
        """
        self._deadline = time.monotonic() + self._seconds
        try:
            if request.get("do") != "look" and request.get("shown") not in (None, self.editor.fingerprint):
                raise QuadratError("the pattern was not the one shown, so nothing was done; it is shown now")
            if request.get("do") == "text":
                return self._text(self.editor.pattern if request.get("whole") else self.editor.chosen)
            with collected_warnings() as notes:
                reply = self._act(request) | {"notes": notes}
        except QuadratError as error:
            reply = {"error": str(error)}
        if "camera" not in request:
            return reply, b""
        try:
            frame, pixels = self._frame(request)
        except QuadratError as error:
            return reply | {"error": str(error)}, b""
        return reply | {"frame": frame}, pixels

    def _act(self, request: Message) -> Message:
        keep = bool(request.get("keep"))
        match request:
            case {"do": "look"}:
                return {}
            case {"do": "identify"}:
                return self._identify()
            case {"do": "goto", "snapshot": str(snapshot)}:
                self.editor.resume(pattern_from(snapshot))
                self._has_run = False
                return {}
            case {"do": "goto", "generation": str(generation)}:
                return self._go_to(parse_count(generation), keep)
            case {"do": "step", "size": str(size), "back": bool(back)}:
                return self._go_to(self._after_step(parse_count(size), back, request.get("until")), keep)
            case {"do": "watch"}:
                return self._run_until_change(keep)
        # An edit is kept with the cells that it was made on, so that it never waits on a long run to be made again.
        records = [self._recorder.with_snapshot(self.editor.pattern)] if keep and self._has_run else []
        records.append(self._edit(request))
        self._has_run = False
        return {"records": records} if keep else {}

    def _edit(self, request: Message) -> Message:
        """Make an edit, and return its record."""
        editor = self.editor
        match request:
            case {"do": "paint", "cells": list(cells), "state": int(state)}:
                editor.paint([(parse_count(x), parse_count(y)) for x, y, _ in cells], state)
            case {"do": "particles", "cells": list(cells), "present": bool(present)}:
                editor.paint_particles([(parse_count(x), parse_count(y), bit) for x, y, bit in cells], present)
            case {"do": "select", "box": [str(x), str(y), str(width), str(height)]}:
                editor.select((parse_count(x), parse_count(y), parse_count(width), parse_count(height)))
            case {"do": "select", "all": bool(everything)}:
                editor.select(editor.pattern.bbox if everything else None)
            case {"do": "move", "by": [str(dx), str(dy)]}:
                editor.move(parse_count(dx), parse_count(dy))
            case {"do": "turn" | "flip" | "clear" | "undo" | "redo" as action}:
                getattr(editor, action)()
            case {"do": "paste", "snapshot": str(snapshot), "at": [str(x), str(y)]}:
                editor.paste(pattern_from(snapshot), parse_count(x), parse_count(y))
            case {"do": "rule", "snapshot": str(snapshot)}:
                editor.change_rule(pattern_from(snapshot).rule)
            # A name may mean something else on another server, so these two are recorded by what it meant here.
            case {"do": "paste", "text": str(text), "at": at}:
                return self._edit({"do": "paste", "snapshot": snapshot_of(self._pasted(text)), "at": at})
            case {"do": "rule", "name": str(name)}:
                empty = Pattern.from_cells([], chosen(pasting.named_rule(name, self._catalog())))
                return self._edit({"do": "rule", "snapshot": snapshot_of(empty)})
            case _:
                raise QuadratError("that is not a request that a view knows")
        return {key: value for key, value in request.items() if key not in ("camera", "aim", "style", "shown", "keep")}

    def _after_step(self, size: int, back: bool, until: int | None) -> int:
        """Return the generation that a step leads to. It stops at the start, and at `until`."""
        if size < 1:
            raise QuadratError("a step must be at least 1 generation")
        now, earliest = self.editor.pattern.generation, self.editor.earliest
        goal = now - size if back else now + size
        if earliest is not None:
            goal = max(goal, earliest)
        if until is not None and now < until:
            goal = min(goal, until)
        return goal

    def _go_to(self, generation: int, keep: bool) -> Message:
        began = time.monotonic()
        self.editor.go_to(generation, self._check_time)
        self._has_run = True
        if not keep:
            return {}
        return {"records": [self._recorder.after_running(self.editor.pattern, time.monotonic() - began)]}

    def _run_until_change(self, keep: bool) -> Message:
        """Run until the cells in the selected box change, and select the box again there."""
        box = self.editor.selected().box
        found = quadrat.when(self.editor.pattern, changes=box, progress=self._check_time)
        if found.generation is None:
            raise QuadratError(f"nothing in the box changes up to generation {abbreviated(found.limit)}")
        self._go_to(found.generation, keep=False)
        return self._act({"do": "select", "box": _digits(box), "keep": keep})

    def _check_time(self, _: float) -> None:
        if self._is_stopped:
            raise QuadratError("it was stopped")
        if time.monotonic() > self._deadline:
            raise QuadratError(f"that takes more than the {self._seconds:g} seconds that a view may spend at once")

    def _pasted(self, text: str) -> Pattern:
        rule = self.editor.pattern.rule
        # An empty view is in Life until a rule is chosen, so a name pasted there brings its own.
        is_chosen = bool(self.editor.pattern) or rule.name != "B3/S23"
        first, *others = pasting.readings(text, rule if is_chosen else None, self._catalog)
        part = first()
        if others:
            warn(f"this is the first of {len(others) + 1:,} patterns")
        if self.editor.pattern and part.rule != rule:
            warn(f"it was in {part.rule}, and is now in {rule}")
        return part

    def _identify(self) -> Message:
        cells, catalog = self.editor.chosen, self._catalog()
        if not cells:
            raise QuadratError("there are no live cells to identify")
        found = quadrat.identify(
            cells, catalog=catalog, max_generation=limits.PASTE_GENERATIONS, progress=self._check_time
        )
        text = wording.summary(found, wording.links_of(found, cells.rule, catalog))
        return {"identity": {"text": text, "id": found.id}}

    def _text(self, pattern: Pattern) -> tuple[Message, bytes]:
        format, suffix = ("rle", "rle") if pattern.population <= _MAX_RLE_CELLS else ("macrocell", "mc")
        return {"file": f"pattern.{suffix}"}, zlib.compress(quadrat.dumps(pattern, format=format).encode(), 1)

    def _frame(self, request: Message) -> tuple[Message, bytes]:
        editor, pattern, camera = self.editor, self.editor.pattern, _camera(request["camera"])
        glyphs = glyphs_for(pattern.rule)
        extent = extent_of(pattern, glyphs)
        match request.get("aim"):
            case "fit":
                camera = camera.fitted(extent, glyphs)
            case {"closer": int(closer) | float(closer)} if pattern and closer >= 0:
                camera = camera.following(extent, glyphs, closer)
        sample = self._sampler.sample(pattern, camera.box(glyphs), camera.shrink)
        frame = {
            "fingerprint": editor.fingerprint,
            "generation": to_digits(pattern.generation),
            "earliest": None if editor.earliest is None else to_digits(editor.earliest),
            "population": to_digits(pattern.population),
            "camera": {"centre": _digits((camera.x, camera.y)), "zoom": camera.zoom},
            "fit": camera.filling_zoom(extent, glyphs),
            "corner": _digits((sample.x, sample.y)),
            "shrink": sample.shrink,
            "columns": sample.pixels.shape[1],
            "selection": _digits(editor.selection.box) if editor.selection else None,
            "undo": editor.can_undo,
            "redo": editor.can_redo,
        }
        if request.get("style") != _style_key(pattern.rule):
            frame["style"] = style_of(pattern.rule)
        return frame, zlib.compress(sample.pixels.astype("<u2").tobytes(), 1)


def _digits(numbers: Iterable[int]) -> list[str]:
    return [to_digits(number) for number in numbers]


def _camera(sent: object) -> Camera:
    match sent:
        case {"centre": [str(x), str(y)], "zoom": int(zoom) | float(zoom), "size": [int(width), int(height)]}:
            if MIN_ZOOM <= zoom <= MAX_ZOOM and 0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE:
                return Camera(parse_count(x), parse_count(y), zoom, width, height)
    raise QuadratError(f"a view is at most {MAX_SIDE:,} pixels each way, at a zoom from 2^{MIN_ZOOM} to 2^{MAX_ZOOM}")


def _style_key(rule: Rule) -> str:
    return f"{rule.name} {hash((rule, rule.palette))}"


def style_of(rule: Rule) -> Message:
    """Return all that a page needs to draw a rule's cells. It is sent again only when the rule changes."""
    glyphs, grid = glyphs_for(rule), grid_of(rule)
    shapes = [
        [(css(colour), [(round(x, 3), round(y, 3)) for x, y in points]) for colour, points in polygons]
        for polygons in glyphs.states
    ]
    return {
        "key": _style_key(rule),
        "rule": wording.rule_title(rule.name),
        "lattice": rule.lattice,
        "skew": glyphs.skew,
        "rise": glyphs.rise,
        "palette": rule.palette,
        "shapes": shapes if glyphs.has_shapes else None,
        "spots": spots_of(rule),
        "bounds": _digits(grid.bounds) if grid else None,
    }
