"""Identifying pasted text: a few pastes at a time, each in a worker that ends when nobody is waiting for it."""

import asyncio
import json
import pickle
from collections import Counter
from dataclasses import replace

from fastapi import HTTPException, Request

from quadrat.errors import QuadratError
from quadrat.web import limits, workers

# A paste waits this long for its turn before it is told that the server is busy.
_WAITING_SECONDS = 5


class Unidentified(QuadratError):
    def __init__(self, message: str, patterns: int) -> None:
        super().__init__(message)
        self.patterns = patterns
        """How many the text holds, where the fault is in just one of them."""


class Identifier:
    def __init__(self, supervisor: workers.Supervisor, seconds: float = limits.PASTE_SECONDS) -> None:
        self._supervisor, self._setup = supervisor, replace(supervisor.setup, seconds=seconds, pattern=None)
        self._turns = asyncio.Semaphore(limits.PASTES_AT_ONCE)
        self._jobs: dict[str, asyncio.Task[workers.Description]] = {}
        self._waiting: Counter[str] = Counter()

    async def identify(
        self, request: Request, text: str, rule: str, number: int, override: bool = False
    ) -> workers.Description:
        """The same paste sent again, as by a second click, shares the first one's answer."""
        if len(text) > limits.PASTE_BYTES:
            raise too_large()
        question = json.dumps({"do": "describe", "text": text, "rule": rule, "number": number, "override": override})
        if question not in self._jobs:
            self._jobs[question] = asyncio.create_task(self._ask(question))
        job, gone = self._jobs[question], asyncio.create_task(disconnected(request))
        self._waiting[question] += 1
        try:
            await asyncio.wait((job, gone), return_when=asyncio.FIRST_COMPLETED)
            if not job.done():
                raise HTTPException(408, "the page was left")
            return job.result()
        finally:
            gone.cancel()
            self._waiting[question] -= 1
            if not self._waiting[question]:
                del self._waiting[question]
                self._jobs.pop(question).cancel()

    async def _ask(self, question: str) -> workers.Description:
        try:
            await asyncio.wait_for(self._turns.acquire(), _WAITING_SECONDS)
        except TimeoutError:
            raise HTTPException(429, "other pastes are being worked on; try again in a few seconds") from None
        try:
            async with self._supervisor.started(self._setup) as worker:
                answer, payload = workers.unpacked(await worker.ask(question.encode(), self._setup.seconds))
        finally:
            self._turns.release()
        if "error" in answer:
            raise Unidentified(answer["error"], answer.get("patterns", 0))
        return pickle.loads(payload)  # type: ignore[no-any-return]


def too_large() -> HTTPException:
    return HTTPException(413, f"a paste may have at most {limits.PASTE_BYTES:,} bytes")


async def disconnected(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
