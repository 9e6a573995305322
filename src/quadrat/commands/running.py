"""How `quadrat run` and `quadrat resume` end: with a result, or with a way to go on."""

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import quadrat
from quadrat.commands import output, patterns
from quadrat.counts import abbreviated
from quadrat.errors import QuadratError

if TYPE_CHECKING:
    from quadrat.api.catalog import Catalog
    from quadrat.hashlife.explanation import StepperUse
    from quadrat.hashlife.pattern import Pattern

# A result that took less time than this is simply run again.
_WORTH_RESCUING_SECONDS = 10


@contextmanager
def saying_how_to_resume(catalog: "Catalog", name: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        with suppress(QuadratError):
            reached = abbreviated(catalog.runs.get(name).generation)
            print(f"Saved at generation {reached}. To go on: quadrat resume {shlex.quote(name)}", file=sys.stderr)
        raise


def present(
    result: "Pattern",
    seconds: float,
    out: Path | None,
    format_name: str | None,
    as_json: bool,
    embed_rule: bool,
    steppers: "list[StepperUse] | None" = None,
) -> None:
    if out is not None:
        _write(result, out, format_name, rescue=seconds > _WORTH_RESCUING_SECONDS, embed_rule=embed_rule)
    if as_json:
        explanation = {} if steppers is None else {"steppers": [asdict(use) for use in steppers]}
        output.print_json(patterns.summary(result, seconds) | explanation)
    elif out != patterns.STANDARD_OUTPUT:
        patterns.print_summary(result, seconds)
        if steppers:
            print()
            rows = [[use.name, abbreviated(use.generations), f"{use.seconds:.3f}"] for use in steppers]
            output.print_columns(["stepper", "generations", "seconds"], rows)


def _write(result: "Pattern", out: Path, format_name: str | None, rescue: bool, embed_rule: bool = False) -> None:
    """Write the result. Whether its format can hold it is known only now, so `rescue` keeps it as macrocell if not."""
    try:
        patterns.write([result], out, format_name, embed_rule)
    except QuadratError as error:
        if not rescue:
            raise
        spare = out.with_name(f"{out.name.lstrip('-') or 'result'}.{time.strftime('%Y%m%d-%H%M%S')}.mc.gz")
        quadrat.save(result, spare)
        raise QuadratError(f"{error}. The result is kept in {spare}") from None
