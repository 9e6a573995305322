"""The catalog browser. It only reads."""
