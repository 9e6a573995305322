"""How far each search has got."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _numbers(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.Integer, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "searches",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("rule_id", sa.Integer, sa.ForeignKey("rules.id", ondelete="CASCADE"), nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        *_numbers("rows", "columns", "cells", "max_generation", "min_lifespan"),
        sa.Column("find_all", sa.Boolean, nullable=False),
        *_numbers("current", "tested", "found", "unknown"),
    )
