"""The catalog of objects."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _id() -> sa.Column[int]:
    return sa.Column("id", sa.Integer, primary_key=True)


def _owner(name: str, table: str, primary_key: bool = False) -> sa.Column[int]:
    link = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, link, nullable=False, primary_key=primary_key)


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _index(table: str, *columns: str) -> None:
    op.create_index(f"ix_{table}_{'_'.join(columns)}", table, list(columns))


def upgrade() -> None:
    op.create_table("starters", sa.Column("digest", sa.Text, primary_key=True))
    op.create_table(
        "rules",
        _id(),
        *_texts("digest", "name"),
        sa.Column("definition", sa.Text),
        *_texts("symmetries"),
        sa.Column("canonical_version", sa.Integer, nullable=False),
        sa.UniqueConstraint("digest"),
    )
    optional: list[tuple[str, type[sa.types.TypeEngine]]] = [  # type: ignore[type-arg]
        ("name apgcode speed symmetry structure shape discoverer", sa.Text),
        ("period mod population particles width height rotor stator lifespan final_population", sa.Integer),
        ("colours colour_period shape_period year", sa.Integer),
        ("heat volatility strict_volatility", sa.Float),
        ("min_rule max_rule colouring", sa.Text),
        ("displacement parts census escaping output", sa.JSON),
        ("velocity", sa.Float),
        ("frequency", sa.Integer),
        ("rle", sa.Text),
    ]
    op.create_table(
        "objects",
        _id(),
        _owner("rule_id", "rules"),
        sa.Column("key", sa.LargeBinary, nullable=False),
        *_texts("kind"),
        *(sa.Column(name, kind) for names, kind in optional for name in names.split()),
        sa.UniqueConstraint("rule_id", "key"),
    )
    for columns in ("", "kind", "period", "kind period", "speed", "rule_id", "rule_id kind"):
        _index("objects", *columns.split(), "population")
    for columns in ("", "kind", "rule_id"):
        _index("objects", *columns.split(), "frequency")
    for column in ("period", "lifespan", "velocity", "name", "apgcode", "shape"):
        _index("objects", column)
    op.create_table(
        "names",
        _id(),
        _owner("object_id", "objects"),
        *_texts("name", "folded"),
        sa.UniqueConstraint("object_id", "name"),
    )
    _index("names", "folded")
    op.create_table("origins", _id(), _owner("object_id", "objects"), *_texts("source", "note"))
    _index("origins", "object_id")
    op.create_table(
        "hauls",
        _id(),
        _owner("rule_id", "rules"),
        *_texts("source", "soup", "symmetry", "seed"),
        sa.Column("soups", sa.Integer),
        sa.UniqueConstraint("rule_id", "source", "soup", "symmetry", "seed"),
    )
    op.create_table(
        "occurrences",
        _owner("object_id", "objects", primary_key=True),
        _owner("haul_id", "hauls", primary_key=True),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("samples", sa.JSON, nullable=False),
        sqlite_with_rowid=False,
    )
    _index("occurrences", "haul_id")
