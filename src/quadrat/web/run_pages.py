"""The pages of saved runs."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from quadrat.counts import parse_count
from quadrat.properties import Run
from quadrat.web.limits import GRACE_SECONDS, PAGE, PLOT_SECONDS
from quadrat.web.lookups import catalog_of, run_of
from quadrat.web.rendering import render

router = APIRouter()

_WIDTH, _HEIGHT = 720, 220


@router.get("/runs")
def runs(request: Request) -> Response:
    return render(request, "runs.html", runs=catalog_of(request).runs.list())


@router.get("/run")
def run(request: Request, name: str, page: Annotated[int, Query(ge=1)] = 1) -> Response:
    found = run_of(request, name)
    kept = [checkpoint for checkpoint in found.checkpoints if checkpoint.kept][(page - 1) * PAGE :]
    values = {"kept": kept[:PAGE], "page": page, "more": len(kept) > PAGE, "plot": _plot(found, [])}
    return render(request, "run.html", run=found, **values)


@router.get("/run/plot")
async def plot(request: Request, name: str) -> Response:
    """Return the figure for a run's page. Checkpoints say nothing of what lies between, so the run is made again."""
    found, state = await run_in_threadpool(run_of, request, name), request.app.state
    async with state.plotting:
        points, stride = await state.supervisor.ask_once({"do": "plot", "run": name}, PLOT_SECONDS, GRACE_SECONDS)
    return render(request, "plot.html", plot=_plot(found, points) | {"stride": stride})


def _plot(run: Run, points: list[tuple[int, int]]) -> dict[str, Any]:
    """Lay out a line through the points that were computed, and a dot for each checkpoint."""
    saved = [(checkpoint.generation, checkpoint.population) for checkpoint in run.checkpoints]
    first, last = min(saved)[0], max(saved)[0]
    peak_at, peak = max(points + saved, key=lambda point: point[1])

    def placed(generation: int, population: int) -> tuple[float, float]:
        across, up = (generation - first) / max(last - first, 1), population / max(peak, 1)
        return round(across * _WIDTH, 2), round((1 - up) * _HEIGHT, 1)

    shapes = {"line": [placed(*point) for point in points], "dots": [placed(*point) for point in saved]}
    figures = {"first": first, "last": last, "peak": peak, "peak_at": peak_at, "reached": points and points[-1][0]}
    return {"width": _WIDTH, "height": _HEIGHT, **shapes, **figures}


@router.get("/checkpoint.png")
def checkpoint(request: Request, run: str, generation: str) -> Response:
    from quadrat.pictures import images

    wanted = parse_count(generation)
    if not any(each.kept and each.generation == wanted for each in run_of(request, run).checkpoints):
        raise HTTPException(404, "the run keeps no checkpoint at that generation")
    picture = images.picture([catalog_of(request).runs.load(run, wanted)], 480)
    return Response(picture.png(), media_type="image/png")
