"""Processes that run patterns for pages. Each can be ended at any moment, so none can hold up the server or another.

The server and a worker exchange packets over pipes, each with its length in front. The first is the pickled `Setup`.
After that the server sends a request as JSON, or STOP, and the worker answers each request with one reply.
"""

import asyncio
import json
import pickle
import struct
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import anyio
import psutil

from quadrat.counts import format_size
from quadrat.errors import QuadratError
from quadrat.properties import Identity
from quadrat.web.wording import Links

LENGTH = struct.Struct("<I")
STOP = "stop"
# The first worker may have to compile the engine, which is not held against it.
_STARTING_SECONDS = 120
# Each worker's memory is measured this often.
_WATCHING_SECONDS = 0.1


@dataclass(frozen=True)
class Setup:
    """What a worker is told as it starts."""

    catalog: Path
    memory: int
    """The most bytes that the engine's tables may take."""
    seconds: float
    """The most time that one request may take. The worker gives up by itself then, if it can."""
    pattern: bytes | None = None
    """The pickled pattern that the workbench was started with."""


@dataclass(frozen=True)
class Description:
    """What a worker found out about one of the patterns in a pasted text."""

    identity: Identity
    text: str
    """The pattern alone, as RLE or macrocell."""
    links: Links
    warnings: list[str]
    patterns: int
    """How many patterns the pasted text holds."""


class Ended(QuadratError):
    """The worker has gone, since it passed a limit."""


class Refused(QuadratError):
    """The worker could not do what was asked. Where the fault is in just one of a text's `patterns`, that is set."""

    def __init__(self, message: str, patterns: int) -> None:
        super().__init__(message)
        self.patterns = patterns


def packed(reply: dict[str, Any], payload: bytes = b"") -> bytes:
    """Return a reply as it is sent: the length of its JSON, the JSON, and then any bytes."""
    text = json.dumps(reply).encode()
    return LENGTH.pack(len(text)) + text + payload


def unpacked(packet: bytes) -> tuple[dict[str, Any], bytes]:
    end = LENGTH.size + LENGTH.unpack_from(packet)[0]
    return json.loads(packet[LENGTH.size : end]), packet[end:]


class WorkerProcess:
    """The server's end of one worker."""

    def __init__(self, process: asyncio.subprocess.Process, setup: Setup) -> None:
        assert process.stdin and process.stdout
        self._process, self._requests, self._replies, self._setup = process, process.stdin, process.stdout, setup
        self._why_ended = "it broke off, perhaps for want of memory"

    async def ask(self, request: bytes, seconds: float) -> bytes:
        """Return the worker's reply. Raise `Ended` if it has gone, or takes longer than `seconds`."""
        self._send(request)
        try:
            async with asyncio.timeout(seconds):
                (length,) = LENGTH.unpack(await self._replies.readexactly(LENGTH.size))
                return await self._replies.readexactly(length)
        except TimeoutError:
            raise Ended(f"it was not done in {self._setup.seconds:g} seconds, which is the limit") from None
        except asyncio.IncompleteReadError:
            raise Ended(self._why_ended) from None

    def stop(self) -> None:
        """Have the request in hand answered at once, if it is running a pattern."""
        self._send(STOP.encode())

    def end(self, why: str = "") -> None:
        """End the process. The request in hand, or else the next, fails with `why`."""
        self._why_ended = why
        with suppress(ProcessLookupError):
            self._process.kill()

    def _send(self, packet: bytes) -> None:
        self._requests.write(LENGTH.pack(len(packet)) + packet)


class Supervisor:
    """Starts a server's workers, and ends the largest whenever they take more than `total_memory` together."""

    def __init__(self, setup: Setup, total_memory: int) -> None:
        self.setup, self.total_memory = setup, total_memory
        self._sizes: dict[WorkerProcess, int] = {}

    @asynccontextmanager
    async def started(self, setup: Setup | None = None) -> AsyncIterator[WorkerProcess]:
        """Give a worker that is ready, and end it on the way out. By default it has the setup of a view."""
        setup, pipe = setup or self.setup, asyncio.subprocess.PIPE
        # In a session of its own it doesn't get the Ctrl-C that is meant for the server.
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", "quadrat.web.tasks", stdin=pipe, stdout=pipe, start_new_session=True
        )
        worker = WorkerProcess(process, setup)
        watching = asyncio.create_task(self._watch(worker, process.pid))
        try:
            await worker.ask(pickle.dumps(setup), _STARTING_SECONDS)
            yield worker
        finally:
            watching.cancel()
            worker.end()
            # The pipes are closed even if the task is being cancelled.
            with anyio.CancelScope(shield=True):
                await process.communicate()

    async def ask_once(self, request: dict[str, Any], seconds: float, grace: float = 0) -> Any:
        """Return what a new worker makes of one request, or raise its error. It is ended `grace` after `seconds`."""
        async with self.started(replace(self.setup, seconds=seconds, pattern=None)) as worker:
            reply, payload = unpacked(await worker.ask(json.dumps(request).encode(), seconds + grace))
        if "error" in reply:
            raise Refused(reply["error"], reply.get("patterns", 0))
        return pickle.loads(payload)

    async def _watch(self, worker: WorkerProcess, pid: int) -> None:
        sizes = self._sizes
        try:
            process = psutil.Process(pid)
            while True:
                sizes[worker] = process.memory_info().rss
                if sum(sizes.values()) > self.total_memory and sizes[worker] == max(sizes.values()):
                    break
                await asyncio.sleep(_WATCHING_SECONDS)
            worker.end(f"the open views need more than {format_size(self.total_memory)} of memory, which is the limit")
        except psutil.NoSuchProcess:
            pass
        finally:
            sizes.pop(worker, None)
