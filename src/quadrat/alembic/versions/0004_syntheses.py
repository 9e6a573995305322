"""Synthesis steps, and each object's cost."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    op.add_column("objects", sa.Column("cost", sa.Integer))
    op.create_index("ix_objects_cost_population", "objects", ["cost", "population"])
    op.create_table(
        "steps",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("rule_id", sa.Integer, sa.ForeignKey("rules.id", ondelete="CASCADE"), nullable=False),
        sa.Column("object_id", sa.Integer, sa.ForeignKey("objects.id", ondelete="CASCADE"), nullable=False),
        *_required(sa.Text, "key", "input", "output", "source"),
        *_required(sa.Integer, "cost", "generations"),
        *_required(sa.JSON, "gliders", "placing", "births", "outputs", "marks"),
        sa.UniqueConstraint("object_id", "key"),
    )
    op.create_index("ix_steps_rule_id_output", "steps", ["rule_id", "output"])
