"""The migrations, which alone change the schema."""
