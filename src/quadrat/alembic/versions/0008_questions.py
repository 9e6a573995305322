"""When entries were added, how they grow, who found them, and views that stay the same from release to release.

It adds entries of any size, and keeps the editions of a haul apart.
It also removes what earlier formats should not have held: secrets in web addresses, and a spoilt index of parts.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

from quadrat.formats.addresses import without_secrets
from quadrat.store import discoverers, records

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
    _add_trees()
    _add_editions()
    _rename_accounts()
    _remove_secrets()
    _empty_index_of_parts()
    op.drop_index("ix_objects_uncounted")
    # In format 0004, every rectangle search stored constellations.
    op.execute(
        "UPDATE jobs SET tallies = json_insert(tallies, '$.constellations', json('true')) WHERE kind = 'rectangle'"
    )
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


def _add_trees() -> None:
    op.add_column("objects", sa.Column("tree", sa.JSON))
    op.create_index("ix_objects_with_trees", "objects", ["rule_id"], sqlite_where=sa.text("tree IS NOT NULL"))
    op.create_table("trees", sa.Column("root", sa.LargeBinary, primary_key=True))


def _add_editions() -> None:
    op.add_column("hauls", sa.Column("counting", sa.Integer))
    op.add_column("hauls", sa.Column("own_soups", sa.Integer))
    same_haul = " AND ".join(
        f"json_extract(specification, '$.{name}') = hauls.{name}" for name in ("source", "soup", "symmetry", "seed")
    )
    its_job = f"kind = 'census' AND jobs.rule_id = hauls.rule_id AND {same_haul}"
    op.execute(f"UPDATE hauls SET own_soups = (SELECT min(done, hauls.soups) FROM jobs WHERE {its_job})")
    op.create_table(
        "outdone_counts",
        sa.Column("object_id", sa.Integer, sa.ForeignKey("objects.id", ondelete="CASCADE"), nullable=False),
        sa.Column("haul_id", sa.Integer, sa.ForeignKey("hauls.id", ondelete="CASCADE"), nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("samples", sa.JSON, nullable=False),
        sa.Column("soups", sa.Integer),
        sa.Column("counting", sa.Integer),
    )
    op.create_index("ix_outdone_counts_object_id", "outdone_counts", ["object_id"])
    op.create_index("ix_outdone_counts_haul_id", "outdone_counts", ["haul_id"])


def _rename_accounts() -> None:
    op.drop_index("ix_accounts_rule_id_key")
    op.drop_index("ix_accounts_import_id")
    op.rename_table("accounts", "source_records")
    op.create_index("ix_source_records_rule_id_key", "source_records", ["rule_id", "key"])
    op.create_index("ix_source_records_import_id", "source_records", ["import_id"])


def _remove_secrets() -> None:
    """Web addresses were stored as they were typed, with their passwords and tokens."""
    _define("without_secrets", without_secrets)
    _define("record_without_secrets", records.without_secrets_in_sources)
    # The reason quoted the password with no scheme before it.
    op.execute("UPDATE skips SET reason = 'can''t be fetched' WHERE place LIKE '%://%' AND reason LIKE '%port: %@%'")
    for place in ("origins.source", "steps.source", "imports.source", "hauls.source", "skips.place", "skips.reason"):
        table, column = place.split(".")
        # Two hauls that differed only in their secrets stay apart.
        op.execute(f"UPDATE OR IGNORE {table} SET {column} = without_secrets({column}) WHERE {column} LIKE '%://%'")
    op.execute("UPDATE hauls SET source = without_secrets(source) || ' ' || id WHERE source != without_secrets(source)")
    op.execute("UPDATE source_records SET record = record_without_secrets(record) WHERE record LIKE '%://%'")
    firsts = "SELECT min(id) FROM origins WHERE source LIKE '%://%' GROUP BY object_id, source, note"
    op.execute(f"DELETE FROM origins WHERE source LIKE '%://%' AND id NOT IN ({firsts})")


def _empty_index_of_parts() -> None:
    """Threads could store false hits in it, and it left out the late phases of long periods."""
    op.execute("DELETE FROM islands")
    op.execute("UPDATE sketches SET windows = NULL")
