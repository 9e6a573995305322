"""The search for a fate where a person waits for it, and the pattern may be of any size.

It adds three things to what an import or a census does. Periods that are claimed, or that the pattern's file
mentions, are each checked by one jump. The degree of growth is looked for at distant generations. And what has been
ruled out is told as it goes. The cost of those can't be counted beforehand, so they are limited by the clock.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from quadrat.analysis import cells as arrays
from quadrat.analysis import fate, growth, periods, work
from quadrat.analysis.fate import Fate, Growing, Look, Unknown
from quadrat.analysis.observer import Observer
from quadrat.hashlife.pattern import Pattern
from quadrat.properties import Growth

# As in "p438852", "period 240", "c/12700", "2000260c40007022" and "every 2,621,440 generations".
_MENTION = re.compile(r"(?<![a-z])(?:p|period(?: of| is)?[ :=-]*|c/?|every )([1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)")
_MOST_HINTS, _LONGEST_HINT = 6, 10**12


def periods_mentioned(texts: Iterable[str]) -> list[int]:
    """Return the first few different numbers that some texts seem to give as periods."""
    found = (match[1].replace(",", "") for text in texts for match in _MENTION.finditer(text.lower()))
    numbers = (int(digits) for digits in found if len(digits) < 20)
    return list(dict.fromkeys(number for number in numbers if 0 < number <= _LONGEST_HINT))[:_MOST_HINTS]


@dataclass
class Inquiry:
    """One search, with what it is told and what it has ruled out."""

    claim: int | None
    hints: list[int]
    report: Callable[[float, str], None]
    """This is called with roughly the share that is done, and with the `status`."""
    is_timed: bool = True
    """Whether the clock may decide what is found. Where it may not, growth is not looked for at distant generations."""
    refuted: list[int] = field(default_factory=list)
    """The claim and the hints after which the pattern did not return."""
    status: str = "nothing was ruled out"
    """What has been ruled out, in words."""
    _degree: int | None = None

    def fate_of(self, start: Pattern, observer: Observer, max_generation: int) -> Fate:
        """Return the fate of a pattern that lies near the origin."""
        first = [self.claim] if self.claim else []
        # A small pattern is searched first, since that is quick and a number in its comments may be about anything.
        if start.population > fate.LARGE:
            first += self.hints
        try:
            found = self._checked(start, first, observer) or self._searched(start, observer, max_generation)
            if isinstance(found, Unknown) and not self._degree:
                found = self._checked(start, [hint for hint in self.hints if hint > max_generation], observer) or found
        except work.OutOfTime as error:
            found = Unknown(f"{error}; {self.status}")
        if self._degree and isinstance(found, Unknown):
            period = growth.distant_period(start, self._degree)
            return Growing(Growth(degree=self._degree, period=period, proved=False), None)
        return found

    def _checked(self, start: Pattern, claims: list[int], observer: Observer) -> Fate | None:
        """Return the pattern's fate, if it returns after one of these numbers of generations."""
        for claim in claims:
            if claim in self.refuted:
                continue
            self.status = f"a period of {claim:,} is not yet checked"
            later = work.advanced(start, claim, progress=lambda share: self.report(share, self.status))
            if shift := periods.displacement(start, later):
                self.status = f"it returns after {claim:,} generations, but may do so sooner"
                return fate.periodic(start, *periods.least_period(start, claim, shift), observer)
            self.refuted.append(claim)
            self.status = f"it does not return after {claim:,} generations"
        return None

    def _searched(self, start: Pattern, observer: Observer, max_generation: int) -> Fate:
        """Return what following the pattern shows. Once it has grown enough, look for its degree of growth too."""
        found: Fate = fate.unsettled(max_generation)
        has_looked_far = not self.is_timed
        for look in fate.followed(start, observer, max_generation):
            if not isinstance(look, Look):
                found = look
                break
            self.status = f"it was followed to generation {look.generation:,}"
            if look.ruled_out:
                self.status = f"it has no period up to {look.ruled_out:,}"
            self.report(fate.share_done(look.generation, max_generation), self.status)
            is_due = (
                look.pattern.population > max(fate.LARGE, 2 * start.population) or look.generation >= max_generation
            )
            if look.is_growing and is_due and not has_looked_far and _is_regular(look.pattern, observer):
                self._degree, has_looked_far = growth.distant_degree(start), True
            # Linear growth is followed further, since it may prove to be a gun or a puffer.
            if self._degree == 2:
                break
        return found


def _is_regular(pattern: Pattern, observer: Observer) -> bool:
    """Return whether Hashlife may be able to take a pattern far, as it can't one that is chaos."""
    if pattern.rule.bounded or observer.sweep is None:
        return False
    return not arrays.is_listable(pattern) or arrays.clusters(arrays.of_pattern(pattern)).is_mostly_repeats()
