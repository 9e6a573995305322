"""A query's result, which shows itself in Jupyter and turns into a data frame."""

from collections.abc import Collection, Iterable
from html import escape
from importlib import import_module
from typing import Any

from quadrat.catalog import tables
from quadrat.errors import QuadratError
from quadrat.properties import Entry
from quadrat.store.records import Record

_MOST_SHOWN = 50
_COLUMNS = ("id", "name", "kind", "rule", "period", "population", "speed", "lifespan", "cost", "apgcode")


class Entries(list[Entry]):
    """The list that `Catalog.query` returns."""

    def __init__(self, records: Iterable[Record], counters: Collection[str]) -> None:
        found = list(records)
        super().__init__(record.entry for record in found)
        self._rules, self._counters = {record.entry.id: record.rule for record in found}, counters

    def columns(self) -> dict[str, list[Any]]:
        """Return the entries as a plain table: a list of values for each column of the export format `table`.

        Example:
            >>> with quadrat.open_catalog("life.db") as catalog:
            ...     catalog.query(rule="Life", kind="spaceship", limit=3).columns()["population"]
            [5, 9, 11]
        """
        rows = list(tables.rows_of(self, self._counters))
        return {name: [row[place] for row in rows] for place, name in enumerate(tables.COLUMNS)}

    def to_pandas(self) -> Any:
        """Return the `columns` as a pandas DataFrame. Whole numbers stay whole, with `NA` where there is none.

        Raises:
            QuadratError: pandas is not installed.
        """
        pandas = _library("pandas")
        return pandas.DataFrame({name: pandas.array(values) for name, values in self.columns().items()})

    def to_polars(self) -> Any:
        """Return the `columns` as a Polars DataFrame.

        Raises:
            QuadratError: Polars is not installed.
        """
        return _library("polars").DataFrame(self.columns())

    def _repr_html_(self) -> str:
        shown = self[:_MOST_SHOWN]
        columns = [column for column in _COLUMNS if any(getattr(entry, column) is not None for entry in shown)]
        rows = ["<th></th>" + "".join(f"<th>{column}</th>" for column in columns)]
        for entry in shown:
            texts = ("" if (value := getattr(entry, column)) is None else str(value)[:60] for column in columns)
            rows.append(f"<td>{self._thumbnail(entry)}</td>" + "".join(f"<td>{escape(text)}</td>" for text in texts))
        more = f"<p>and {len(self) - len(shown):,} more</p>" if len(self) > len(shown) else ""
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + f"</table>{more}"

    def _thumbnail(self, entry: Entry) -> str:
        from quadrat.pictures import glyphs, svg
        from quadrat.rules.lookup import defined_rule

        if entry.tree:
            return f'<img alt="" style="max-width:64px;max-height:64px" src="{escape(entry.tree.picture_address)}">'
        if not entry.rle or (stored := self._rules.get(entry.id)) is None:
            return ""
        return svg.thumbnail(entry.rle, glyphs.glyphs_for(defined_rule(stored.name, stored.definition)), 64)


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise QuadratError(f"this needs {name}: pip install {name}") from None
