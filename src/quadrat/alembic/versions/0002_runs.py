"""Saved runs, their checkpoints, and the nodes that those share."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True),
        *_required(sa.Text, "name", "rule_name", "rule_digest", "start"),
        sa.Column("target", sa.Text),
        *_required(sa.Boolean, "until_stable"),
        *_required(sa.Float, "every"),
        sa.Column("memory", sa.Integer),
        *_required(sa.Boolean, "keep_all"),
        *_required(sa.JSON, "notes"),
        sa.Column("rule_definition", sa.Text),
        sa.UniqueConstraint("name"),
    )
    op.create_table(
        "checkpoints",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        *_required(sa.Text, "generation", "population", "left", "top", "width", "height", "x", "y"),
        *_required(sa.Integer, "level"),
        sa.Column("root", sa.LargeBinary),
        *_required(sa.Float, "saved"),
        sa.UniqueConstraint("run_id", "generation"),
    )
    op.create_table(
        "nodes",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        *_required(sa.LargeBinary, "content"),
        sqlite_with_rowid=False,
    )
