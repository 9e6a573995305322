"""What a user may say about a catalyst, and about a pattern that must appear."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from quadrat.hashlife.pattern import Pattern


@dataclass(frozen=True)
class Catalyst:
    """A catalyst is a still life or an oscillator, with what is known of how it behaves.

    `centre`, `fixed` and `forbidden` are in the pattern's own coordinates, and are turned and moved with it.
    """

    pattern: Pattern
    _: KW_ONLY
    max_active: int | None = None
    """The most generations in a row for which it may be disturbed."""
    sacrificial: bool = False
    """Whether it need not come back."""
    centre: tuple[int, int] | None = None
    """The cell to which a search's `region` and `spread` apply. By default it is the middle of the catalyst's box."""
    orientations: str = "*"
    """CatForce's sign for the orientations to try. `*` is all that the rule respects, and `.` only the one given."""
    fixed: tuple[tuple[int, int], ...] = ()
    """The cells that must never be disturbed."""
    forbidden: tuple[Pattern, ...] = ()
    """What must never be seen at the catalyst, such as a glider that it is about to eat."""


@dataclass(frozen=True)
class Appearance:
    """An appearance is a pattern that a reaction must show, with only catalysts in the cells round it."""

    pattern: Pattern
    _: KW_ONLY
    generations: int | tuple[int, int] | None = None
    """A generation, or the first and last in which to look. By default it is any after each catalyst is touched."""
    at: tuple[int, int] | None = None
    """The top-left corner of its box. By default it may be anywhere, in any orientation and phase."""
