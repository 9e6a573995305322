"""The tables. A change here needs a migration in `quadrat.alembic`, and a new REVISION."""

import re
from decimal import Decimal
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    ScalarSelect,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    select,
    text,
)

from quadrat.counts import to_digits

REVISION = "0008"
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
"""How a time is stored. It is in UTC, and sorts as text."""

# A batch migration loses constraints that have no name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


class StoredDamage(Exception):
    """A stored value is not what it must be. `Database` turns this into a CatalogError that names the file."""


class Count(TypeDecorator[int]):
    """A count of any size. One beyond 64 bits is a blob led by its length, which SQLite sorts after integers."""

    impl = Integer
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: Any) -> Any:
        if value is None or value < 1 << 63:
            return value
        length = -(-value.bit_length() // 8)
        return length.to_bytes(4) + value.to_bytes(length)

    def process_result_value(self, value: Any, dialect: Any) -> int | None:
        if isinstance(value, str | float):
            raise StoredDamage("a count in it is no whole number")
        return int.from_bytes(value[4:]) if isinstance(value, bytes) else value


class BigInteger(TypeDecorator[int]):
    """An integer of any size and sign, as decimal text. SQLite can't sort these."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: Any) -> str | None:
        return None if value is None else to_digits(value)

    def process_result_value(self, value: Any, dialect: Any) -> int | None:
        if value is not None and not (isinstance(value, str) and re.fullmatch("-?[0-9]+", value)):
            raise StoredDamage("a number in it is no number")
        return None if value is None else int(Decimal(value))


class CheckedText(TypeDecorator[str]):
    """Text. SQLite gives whatever a damaged row holds, whatever its column's type."""

    impl = Text
    cache_ok = True

    def process_result_value(self, value: Any, dialect: Any) -> str | None:
        if value is not None and not isinstance(value, str):
            raise StoredDamage("a text in it is no text")
        return value


def _owner(name: str, table: str) -> Column[int]:
    return Column(name, Integer, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _table_with_ids(name: str, *parts: Any, **options: Any) -> Table:
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts, **options)


starters = Table("starters", metadata, Column("digest", CheckedText, primary_key=True))

rules = _table_with_ids(
    "rules",
    Column("digest", CheckedText, nullable=False, unique=True),
    _required("name", CheckedText),
    Column("definition", CheckedText),
    _required("symmetries", CheckedText),
    _required("canonical_version", Integer),
)

objects = _table_with_ids(
    "objects",
    _owner("rule_id", "rules"),
    _required("key", LargeBinary),
    _required("kind", CheckedText),
    *(
        Column(name, CheckedText)
        for name in ("name", "apgcode", "speed", "symmetry", "structure", "shape", "discoverer")
    ),
    *(Column(name, Count) for name in ("period", "mod", "population", "particles", "width", "height")),
    *(Column(name, Count) for name in ("rotor", "stator", "lifespan", "final_population")),
    *(Column(name, Count) for name in ("colours", "colour_period", "shape_period", "year")),
    *(Column(name, Float) for name in ("heat", "volatility", "strict_volatility")),
    *(Column(name, CheckedText) for name in ("min_rule", "max_rule", "colouring")),
    *(Column(name, JSON(none_as_null=True)) for name in ("displacement", "parts", "census", "escaping", "output")),
    # Derived, for sorting: cells a generation, and the greatest count in any one source.
    Column("velocity", Float),
    Column("frequency", Count),
    # After the others, so that SQLite need not read past a long one to reach them.
    Column("rle", CheckedText),
    Column("cost", Count),
    # The import that made the entry. See `source_records`.
    Column("import_id", Integer),
    # See `rule_ranges`.
    Column("rule_range", CheckedText),
    Column("max_particles", Count),
    Column("added", CheckedText),
    Column("credit", CheckedText),
    *(Column(name, JSON(none_as_null=True)) for name in ("growth", "tree")),
    UniqueConstraint("rule_id", "key"),
    *(
        Index(None, *columns, "population")
        for columns in ((), ("kind",), ("period",), ("kind", "period"), ("speed",), ("cost",), ("discoverer",))
    ),
    *(Index(None, "rule_id", *columns, "population") for columns in ((), ("kind",))),
    *(Index(None, *columns, "frequency") for columns in ((), ("kind",), ("rule_id",))),
    *(Index(None, column) for column in ("period", "lifespan", "velocity", "name", "apgcode", "shape")),
    *(Index(None, column) for column in ("import_id", "rule_range", "added")),
    Index("ix_objects_with_trees", "rule_id", sqlite_where=text("tree IS NOT NULL")),
)
Index("ix_objects_name_nocase", objects.c.name.collate("NOCASE"))

names = _table_with_ids(
    "names",
    _owner("object_id", "objects"),
    _required("name", CheckedText),
    _required("folded", CheckedText),
    UniqueConstraint("object_id", "name"),
    Index(None, "folded"),
)

origins = _table_with_ids(
    "origins",
    _owner("object_id", "objects"),
    _required("source", CheckedText),
    _required("note", CheckedText),
    Index(None, "object_id"),
)
Index("ix_origins_source_nocase", origins.c.source.collate("NOCASE"))

# The spellings of discoverers that the user has merged. See `discoverers`.
discoverers = Table(
    "discoverers", metadata, Column("spelling", CheckedText, primary_key=True), _required("name", CheckedText)
)

# A haul is always a seed's first so many soups.
hauls = _table_with_ids(
    "hauls",
    _owner("rule_id", "rules"),
    *(_required(name, CheckedText) for name in ("source", "soup", "symmetry", "seed")),
    # These two are the edition that its counts are of. See `hauls`.
    Column("soups", Count),
    Column("counting", Count),
    # How far this catalog's own census has counted it.
    Column("own_soups", Count),
    UniqueConstraint("rule_id", "source", "soup", "symmetry", "seed"),
)

occurrences = Table(
    "occurrences",
    metadata,
    Column("object_id", Integer, ForeignKey("objects.id", ondelete="CASCADE"), primary_key=True),
    Column("haul_id", Integer, ForeignKey("hauls.id", ondelete="CASCADE"), primary_key=True),
    _required("count", Count),
    _required("samples", JSON),
    Index(None, "haul_id"),
    sqlite_with_rowid=False,
)

# The counts of a haul's other editions. They are kept only in case the import that outdid them is undone.
outdone_counts = Table(
    "outdone_counts",
    metadata,
    _owner("object_id", "objects"),
    _owner("haul_id", "hauls"),
    _required("count", Count),
    _required("samples", JSON),
    *(Column(name, Count) for name in ("soups", "counting")),
    Index(None, "object_id"),
    Index(None, "haul_id"),
)

runs = _table_with_ids(
    "runs",
    Column("name", CheckedText, nullable=False, unique=True),
    _required("rule_name", CheckedText),
    _required("rule_digest", CheckedText),
    _required("start", BigInteger),
    Column("target", BigInteger),
    _required("until_stable", Boolean),
    _required("every", Float),
    Column("memory", Count),
    _required("keep_all", Boolean),
    _required("notes", JSON),
    Column("rule_definition", CheckedText),
)

# One that has been thinned out has no root, and stays as a line of the run's history.
checkpoints = _table_with_ids(
    "checkpoints",
    _owner("run_id", "runs"),
    *(_required(name, BigInteger) for name in ("generation", "population", "left", "top", "width", "height", "x", "y")),
    _required("level", Integer),
    Column("root", LargeBinary),
    _required("saved", Float),
    UniqueConstraint("run_id", "generation"),
)

nodes = Table(
    "nodes",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    _required("content", LargeBinary),
    sqlite_with_rowid=False,
)

# The roots of the entries' trees. Like those of checkpoints, they keep their nodes from being swept away.
trees = Table("trees", metadata, Column("root", LargeBinary, primary_key=True))

# The latest is the one with the greatest id.
jobs = _table_with_ids(
    "jobs",
    Column("rule_id", Integer, ForeignKey("rules.id", ondelete="CASCADE")),
    *(_required(name, CheckedText) for name in ("kind", "specification")),
    _required("done", Count),
    _required("tallies", JSON),
    Index(None, "kind", "specification"),
)

# How many objects an enumeration found in a class. The class is complete while the catalog has that many of it.
classes = Table(
    "classes",
    metadata,
    Column("rule_id", Integer, ForeignKey("rules.id", ondelete="CASCADE"), primary_key=True),
    Column("period", Integer, primary_key=True),
    Column("structure", CheckedText, primary_key=True),
    Column("population", Integer, primary_key=True),
    _required("count", Integer),
)

steps = _table_with_ids(
    "steps",
    _owner("rule_id", "rules"),
    _owner("object_id", "objects"),
    *(_required(name, CheckedText) for name in ("key", "input", "output", "source")),
    *(_required(name, Integer) for name in ("cost", "generations")),
    *(_required(name, JSON) for name in ("gliders", "placing", "births", "outputs", "marks")),
    UniqueConstraint("object_id", "key"),
    Index(None, "rule_id", "output"),
    Index(None, "rule_id", "input"),
)

# The entries whose costs, and those of whatever is made from them, may have fallen.
unpriced = _table_with_ids("unpriced", _required("object_id", Integer), sqlite_autoincrement=True)

imports = _table_with_ids(
    "imports",
    _required("source", CheckedText),
    _required("started", Float),
    *(_required(name, Integer) for name in ("added", "known")),
    # Until it is complete, the digest of its files and options, by which it is resumed.
    Column("unfinished", CheckedText),
    sqlite_autoincrement=True,
)

skips = _table_with_ids(
    "skips",
    _owner("import_id", "imports"),
    *(_required(name, CheckedText) for name in ("place", "reason")),
    Index(None, "import_id"),
)

source_records = _table_with_ids(
    "source_records",
    _owner("rule_id", "rules"),
    _required("key", LargeBinary),
    Column("import_id", Integer, ForeignKey("imports.id", ondelete="CASCADE")),
    Column("record", CheckedText),
    Index(None, "rule_id", "key"),
    Index(None, "import_id"),
)

# What the user has edited or deleted, which a later starter catalog must not bring back.
overrides = Table(
    "overrides",
    metadata,
    Column("rule_digest", CheckedText, primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    _required("deleted", Boolean),
)

islands = Table(
    "islands",
    metadata,
    Column("digest", Integer, primary_key=True),
    Column("object_id", Integer, ForeignKey("objects.id", ondelete="CASCADE"), primary_key=True),
    Index(None, "object_id"),
    sqlite_with_rowid=False,
)

sketches = Table(
    "sketches",
    metadata,
    Column("object_id", Integer, ForeignKey("objects.id", ondelete="CASCADE"), primary_key=True),
    Column("windows", LargeBinary),
    Index(None, "object_id", sqlite_where=text("windows IS NULL")),
)


def rule_with(digest: str) -> ScalarSelect[int]:
    """Return the id of the rule that has this digest, as a subquery."""
    return select(rules.c.id).filter_by(digest=digest).scalar_subquery()
