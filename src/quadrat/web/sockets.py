"""The socket behind a live view. It has a worker of its own, which ends when the socket does."""

import asyncio
import ipaddress
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from quadrat.web import workers
from quadrat.web.limits import GRACE_SECONDS, MAX_VIEWS

router = APIRouter()

# These are the WebSocket protocol's codes for a refusal, a failure and an overload.
_REFUSED, _FAILED, _BUSY = 1008, 1011, 1013


@dataclass
class Views:
    """What a server knows of its live views."""

    supervisor: workers.Supervisor
    hosts: Collection[str]
    """The names that this server goes by. Its addresses need none."""
    idle_seconds: float = 15 * 60
    """A view that is idle for so long is closed. Its page opens another when it needs one, from the cells it kept."""
    open: int = 0


@router.websocket("/view/socket")
async def view(socket: WebSocket) -> None:
    views: Views = socket.app.state.views
    if not _is_ours(socket, views.hosts):
        await socket.close(_REFUSED)
        return
    await socket.accept()
    if views.open >= MAX_VIEWS:
        await socket.close(_BUSY, f"{MAX_VIEWS} views are open, which is the limit; close one of them")
        return
    views.open += 1
    try:
        async with views.supervisor.started() as worker:
            await _relay(socket, worker, views)
    except workers.Ended as error:
        with suppress(WebSocketDisconnect):
            await socket.close(_FAILED, str(error))
    except WebSocketDisconnect:
        pass
    finally:
        views.open -= 1


def _is_ours(socket: WebSocket, hosts: Collection[str]) -> bool:
    """Return whether one of our own pages opened the socket.

    Any site's page may open a socket to any server, and any site may point a name of its own at this machine.
    """
    host = socket.headers.get("host", "")
    if socket.headers.get("origin") not in (f"http://{host}", f"https://{host}"):
        return False
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in hosts or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


async def _relay(socket: WebSocket, worker: workers.WorkerProcess, views: Views) -> None:
    """Pass requests and replies along. The page is heard while the worker works, so that it can stop it or leave."""
    requests: asyncio.Queue[str] = asyncio.Queue(maxsize=1)
    seconds = views.supervisor.setup.seconds + GRACE_SECONDS

    async def listen() -> None:
        while (text := (await socket.receive()).get("text")) is not None:
            if text == workers.STOP:
                worker.stop()
            else:
                await requests.put(text)

    async def answer() -> None:
        with suppress(TimeoutError):
            while True:
                request = await asyncio.wait_for(requests.get(), views.idle_seconds)
                await socket.send_bytes(await worker.ask(request.encode(), seconds))
        await socket.close()

    jobs = [asyncio.create_task(listen()), asyncio.create_task(answer())]
    try:
        done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for job in jobs:
            job.cancel()
    await asyncio.wait(jobs)
    for job in done:
        job.result()
