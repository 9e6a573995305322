"""Identifying pasted text: a few pastes at a time, each in a worker that ends when nobody is waiting for it."""

import asyncio
from collections import Counter
from typing import Any

from fastapi import HTTPException, Request

from quadrat.web import limits, workers

# A paste waits this long for its turn before it is told that the server is busy.
WAITING_SECONDS = 5

_Paste = tuple[str, str, int, bool]
"""A text, a rule, the number of the pattern that is wanted, and whether the rule overrides the text's own."""


class PasteQueue:
    """Identifies the pastes that a server is sent, each for up to `seconds`."""

    def __init__(self, supervisor: workers.Supervisor, seconds: float = limits.PASTE_SECONDS) -> None:
        self._supervisor, self._seconds = supervisor, seconds
        self._turns = asyncio.Semaphore(limits.PASTES_AT_ONCE)
        self._jobs: dict[_Paste, asyncio.Task[workers.Description]] = {}
        self._waiting: Counter[_Paste] = Counter()

    async def identify(
        self, request: Request, text: str, rule: str, number: int, override: bool = False
    ) -> workers.Description:
        """Describe one of a text's patterns. A paste sent again, as by a second click, shares the first's answer."""
        if len(text) > limits.PASTE_BYTES:
            raise too_large()
        paste = text, rule, number, override
        if paste not in self._jobs:
            self._jobs[paste] = asyncio.create_task(self._ask(paste))
        job, gone = self._jobs[paste], asyncio.create_task(_disconnected(request))
        self._waiting[paste] += 1
        try:
            await asyncio.wait((job, gone), return_when=asyncio.FIRST_COMPLETED)
            if not job.done():
                raise HTTPException(408, "the page was left")
            return job.result()
        finally:
            gone.cancel()
            self._waiting[paste] -= 1
            if not self._waiting[paste]:
                del self._waiting[paste]
                self._jobs.pop(paste).cancel()

    async def _ask(self, paste: _Paste) -> Any:
        try:
            await asyncio.wait_for(self._turns.acquire(), WAITING_SECONDS)
        except TimeoutError:
            raise HTTPException(429, "other pastes are being worked on; try again in a few seconds") from None
        try:
            return await self._supervisor.ask_once({"do": "describe", "paste": paste}, self._seconds)
        finally:
            self._turns.release()


def too_large() -> HTTPException:
    return HTTPException(413, f"a paste may have at most {limits.PASTE_BYTES:,} bytes")


async def _disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
