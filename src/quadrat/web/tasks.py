"""What a worker does: a view, an identification or a run's plot. web/workers.py starts this as a program."""

import json
import os
import pickle
import sys
import threading
import time
import warnings
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue

import quadrat
from quadrat.counts import format_size, parse_count, to_digits
from quadrat.errors import LimitError, QuadratError, QuadratWarning, collected_warnings
from quadrat.hashlife.pattern import Pattern
from quadrat.hashlife.simulation import Simulation
from quadrat.rules.lookup import chosen
from quadrat.web import limits, pasting, wording
from quadrat.web.viewer.editor import Editor
from quadrat.web.viewer.journal import Message, pattern_from, snapshot_of
from quadrat.web.viewer.session import Session
from quadrat.web.workers import LENGTH, STOP, Description, Setup, packed

# A run of up to so many generations is plotted at every one. A longer one is sampled.
_EVERY_GENERATION, _SAMPLES = 20_000, 1000
_LARGE = 100_000


class Tasks:
    """Answers the requests that one worker gets."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.session: Session | None = None
        self._catalog = cache(lambda: quadrat.open_catalog(setup.catalog, read_only=True))

    def answer(self, request: object) -> tuple[Message, bytes]:
        match request:
            case {"do": "open", "snapshot": str(snapshot), "run": run}:
                editor = self._reopened(pattern_from(snapshot), run)
                self.session = Session(editor, self._setup.seconds, self._catalog)
                return {}, b""
            case {"do": "open", "source": source}:
                editor, run = self._editor(source), source.get("run") if isinstance(source, dict) else None
                self.session = Session(editor, self._setup.seconds, self._catalog)
                return {"records": [{"do": "open", "snapshot": snapshot_of(editor.pattern), "run": run}]}, b""
            case {"do": "describe", "paste": [str(text), str(rule), int(number), bool(override)]}:
                return self._describe(text, rule, number, override)
            case {"do": "plot", "run": str(name)}:
                return {}, pickle.dumps(self._populations(name))
            case dict() if self.session:
                return self.session.answer(request)
        raise QuadratError("a view must first be opened")

    def _editor(self, source: object) -> Editor:
        match source:
            case {"text": str(text)}:
                return Editor(pasting.readings(text, None, self._catalog)[0]())
            case {"entry": int(number)}:
                return Editor(self._catalog().load(number))
            case {"run": str(name), **others}:
                runs = self._catalog().runs
                kept = [each.generation for each in runs.get(name).checkpoints if each.kept]
                at = parse_count(str(others["generation"])) if "generation" in others else None
                return Editor(runs.load(name, at), {each: partial(runs.load, name, each) for each in kept})
        return Editor(pickle.loads(self._setup.pattern) if self._setup.pattern else Pattern.from_cells([]))

    def _reopened(self, pattern: Pattern, run: str | None) -> Editor:
        """Return an editor of kept cells. It can go back to a run's checkpoints only if it is still the same run."""
        if run is not None:
            with suppress(QuadratError):
                editor = self._editor({"run": run, "generation": to_digits(pattern.generation)})
                if editor.pattern == pattern:
                    return editor
        return Editor(pattern)

    def _describe(self, text: str, rule: str, number: int, override: bool) -> tuple[Message, bytes]:
        """Identify one of a text's patterns. The bytes are a pickled `Description`."""
        with collected_warnings() as notes:
            given = chosen(pasting.named_rule(rule, self._catalog())) if rule else None
            readings = pasting.readings(text, given, self._catalog, override)
            if not 1 <= number <= len(readings):
                raise QuadratError(f"there is no pattern {number}; the text holds {len(readings):,}")
            try:
                pattern = readings[number - 1]()
            except QuadratError as error:
                return {"error": str(error), "patterns": len(readings)}, b""
            # A large pattern would use all the time up, and leave none to see whether it is known.
            is_large = pattern.population >= _LARGE
            seconds = limits.PASTE_SECONDS / 6 if is_large else None
            found = quadrat.identify(
                pattern, max_generation=limits.PASTE_GENERATIONS, time_limit=seconds, catalog=self._catalog()
            )
            shown = quadrat.dumps(pattern, format="macrocell" if is_large else "rle")
            links = wording.links_of(found, pattern.rule, self._catalog())
        return {}, pickle.dumps(Description(found, shown, links, notes, len(readings)))

    def _populations(self, name: str) -> tuple[list[tuple[int, int]], int]:
        """Return points for a run's plot, and the generations between them, for as long as there is time.

        `histories.populations` visits every generation, and gives nothing if it is stopped.
        """
        runs, deadline = self._catalog().runs, time.monotonic() + self._setup.seconds
        kept = [each.generation for each in runs.get(name).checkpoints if each.kept]
        first, last = min(kept), max(kept)
        stride = 1 if last - first <= _EVERY_GENERATION else 1 << ((last - first) // _SAMPLES).bit_length()

        def check_time(_: float = 0) -> None:
            if time.monotonic() > deadline:
                raise TimeoutError

        simulation = Simulation(runs.load(name, first), history=0)
        points = [(first, simulation.population)]
        with suppress(TimeoutError, LimitError):
            while simulation.generation < last:
                check_time()
                simulation.step(min(stride, last - simulation.generation), progress=check_time)
                points.append((simulation.generation, simulation.population))
        return points, stride


def _packet() -> bytes:
    """Return the server's next packet. If the server has gone, end this process, whatever it is doing."""
    length = sys.stdin.buffer.read(LENGTH.size)
    if len(length) < LENGTH.size:
        os._exit(0)
    return sys.stdin.buffer.read(LENGTH.unpack(length)[0])


def _reply(reply: Message, payload: bytes = b"") -> None:
    if "error" in reply:
        reply["error"] = wording.for_a_page(reply["error"])
    packet = packed(reply, payload)
    sys.stdout.buffer.write(LENGTH.pack(len(packet)) + packet)
    sys.stdout.buffer.flush()


def _listen(tasks: Tasks, requests: SimpleQueue[bytes]) -> None:
    while True:
        packet = _packet()
        if tasks.session:
            tasks.session.stop(packet == STOP.encode())
        if packet != STOP.encode():
            requests.put(packet)


def _main() -> None:
    sys.set_int_max_str_digits(0)
    warnings.simplefilter("ignore", QuadratWarning)
    setup: Setup = pickle.loads(_packet())
    if sys.platform != "win32":
        # The server's pages come before any view's work.
        os.nice(5)
    tasks, requests = Tasks(setup), SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=(tasks, requests), daemon=True).start()
    with quadrat.Engine(memory=setup.memory):
        # This loads the engine, so that the first request's time is its own.
        quadrat.load("bo$2bo$3o!")
        _reply({})
        while True:
            try:
                _reply(*tasks.answer(json.loads(requests.get())))
            except QuadratError as error:
                _reply({"error": str(error)})
            except MemoryError:
                _reply({"error": f"it needs more than {format_size(setup.memory)} of memory, which is the limit"})


if __name__ == "__main__":
    _main()
