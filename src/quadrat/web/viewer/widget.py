"""The live viewer in a notebook, through anywidget."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anywidget
import traitlets

from quadrat.hashlife.engine import Engine
from quadrat.hashlife.pattern import Pattern
from quadrat.web import scripts
from quadrat.web.viewer.editor import Editor
from quadrat.web.viewer.journal import Message
from quadrat.web.viewer.session import Session


class Viewer(anywidget.AnyWidget):
    """A live view in a notebook. Get one from `quadrat.view`."""

    # A widget's script has no address from which to import others.
    _esm = scripts.joined("viewer/widget.js")
    _css = (scripts.STATIC / "viewer/viewer.css").read_text(encoding="utf-8")
    editable = traitlets.Bool().tag(sync=True)

    def __init__(self, pattern: Pattern, engine: Engine, seconds: float, editable: bool) -> None:
        super().__init__(editable=editable)
        self._engine, self._session = engine, Session(Editor(pattern), seconds)
        # Requests are answered on another thread, so that the kernel can hear a stop and run other cells.
        self._thread = ThreadPoolExecutor(1)
        self.on_msg(self._receive)

    @property
    def pattern(self) -> Pattern:
        """The pattern as it now stands in the view."""
        return self._session.editor.pattern

    def close(self) -> None:
        self._session.stop()
        self._thread.shutdown(wait=False)
        super().close()

    def _receive(self, _: object, message: Message, buffers: Any) -> None:
        self._session.stop("stop" in message)
        if "request" in message:
            self._thread.submit(self._answer, message)

    def _answer(self, message: Message) -> None:
        reply, payload = {"error": "the view has failed"}, b""
        try:
            with self._engine:
                reply, payload = self._session.answer(message["request"])
        finally:
            self.send({"id": message["id"], "reply": reply}, [payload])
