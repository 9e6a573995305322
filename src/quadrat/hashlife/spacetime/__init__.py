"""Questions about every generation of a run, answered from its distinct pieces of space and time."""
