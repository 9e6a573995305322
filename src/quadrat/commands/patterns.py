"""What the commands that end in a pattern share: writing it, and summing it up."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadrat import files
from quadrat.commands import output
from quadrat.commands.parameters import misused

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern

STANDARD_OUTPUT = Path("-")


def check_destination(path: Path | None, format_name: str | None, as_json: bool, embed_rule: bool = False) -> None:
    """Fail before the work, not after it."""
    if path == STANDARD_OUTPUT and as_json:
        raise misused("standard output can hold the pattern or the JSON, but not both")
    if path is None and format_name:
        raise misused("--format needs -o")
    if path is None and embed_rule:
        raise misused("--embed-rule needs -o")
    if path is not None:
        from quadrat.api.save import choose_format

        choose_format(None if path == STANDARD_OUTPUT else path, format_name, embed_rule)
        if path != STANDARD_OUTPUT:
            files.check_writable(path)


def write(patterns: Sequence["Pattern"], path: Path, format_name: str | None, embed_rule: bool = False) -> None:
    from quadrat.api import save

    if path == STANDARD_OUTPUT:
        save.write(patterns, save.choose_format(None, format_name, embed_rule), sys.stdout.buffer, [], embed_rule)
        sys.stdout.flush()
    else:
        save.save(patterns, path, format=format_name, embed_rule=embed_rule)


def summary(pattern: "Pattern", step_seconds: float = 0.0) -> dict[str, Any]:
    from quadrat.api.run import result_of

    return {
        key: value
        for key, value in vars(result_of(pattern, step_seconds)).items()
        if key not in ("pattern", "steppers")
    }


def print_summary(pattern: "Pattern", step_seconds: float | None = None) -> None:
    box = pattern.bbox
    output.print_fields(
        {
            "name": pattern.name,
            "rule": pattern.rule.name,
            "generation": f"{pattern.generation:,}",
            "population": f"{pattern.population:,}",
            "box": f"{box[2]:,} x {box[3]:,} at ({box[0]:,}, {box[1]:,})" if box else "empty",
            "time": None if step_seconds is None else f"{step_seconds:.3f} s",
        }
    )
