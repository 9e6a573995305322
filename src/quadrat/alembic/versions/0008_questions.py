"""When entries were added, how they grow, who found them, and views that stay the same from release to release."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from quadrat.store import discoverers

revision = "0008"
down_revision = "0007"

_VIEWS = {
    "entries": """
        SELECT objects.id, rules.name AS rule, kind, objects.name, apgcode, period, mod,
            json_extract(displacement, '$[0]') AS dx, json_extract(displacement, '$[1]') AS dy, speed, velocity,
            population, particles, max_particles, width, height, symmetry, heat, volatility, strict_volatility,
            rotor, stator, min_rule, max_rule, structure, lifespan, final_population, colours, colour_period, shape,
            shape_period, discoverer, credit, year, cost, frequency AS occurrences, added, rle
        FROM objects JOIN rules ON rules.id = rule_id""",
    "entry_names": "SELECT object_id AS entry_id, name FROM names",
    "entry_origins": "SELECT object_id AS entry_id, source, note FROM origins",
    "entry_counts": """
        SELECT object_id AS entry_id, source, symmetry, seed, soups, count
        FROM occurrences JOIN hauls ON hauls.id = haul_id""",
    "entry_steps": "SELECT object_id AS entry_id, input, output, cost AS gliders, generations, source FROM steps",
}


def upgrade() -> None:
    _extend_objects()
    _tidy_discoverers()
    _rename_accounts()
    for name, query in _VIEWS.items():
        op.execute(f"CREATE VIEW {name} AS {query}")


def _define(name: str, function: Any) -> None:
    driver: Any = op.get_bind().connection.driver_connection
    driver.create_function(name, 1, function)


def _extend_objects() -> None:
    op.add_column("objects", sa.Column("added", sa.Text))
    op.add_column("objects", sa.Column("credit", sa.Text))
    op.add_column("objects", sa.Column("growth", sa.JSON))
    op.create_index("ix_objects_added", "objects", ["added"])
    op.create_index("ix_origins_source_nocase", "origins", [sa.text("source COLLATE NOCASE")])


def _tidy_discoverers() -> None:
    op.create_table(
        "discoverers", sa.Column("spelling", sa.Text, primary_key=True), sa.Column("name", sa.Text, nullable=False)
    )
    _define("usual_name", lambda credit: credit and discoverers.usual_name(credit, {}))
    _define("year_in", discoverers.year_in)
    op.execute(
        """UPDATE objects SET credit = discoverer, discoverer = usual_name(discoverer),
            year = coalesce(year, year_in(discoverer))
        WHERE discoverer NOT NULL AND discoverer != usual_name(discoverer)"""
    )
    op.create_index("ix_objects_discoverer_population", "objects", ["discoverer", "population"])


def _rename_accounts() -> None:
    op.drop_index("ix_accounts_rule_id_key")
    op.drop_index("ix_accounts_import_id")
    op.rename_table("accounts", "source_records")
    op.create_index("ix_source_records_rule_id_key", "source_records", ["rule_id", "key"])
    op.create_index("ix_source_records_import_id", "source_records", ["import_id"])
