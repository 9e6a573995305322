"""The engine: patterns, the node table, the steppers and the kernel compiler."""
