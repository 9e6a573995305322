"""What a page may ask of the machine."""

VIEW_MEMORY, VIEW_SECONDS = 1 << 30, 30.0
MAX_VIEWS = 16
# A worker that hasn't given up by itself so long after its time is ended.
GRACE_SECONDS = 10
# In one view, Python, the compiler and the copies that are made outside the engine's tables may take this much.
MEMORY_BESIDES_TABLES = 1 << 30

PASTE_BYTES, PASTE_GENERATIONS, PASTE_SECONDS = 1 << 20, 100_000, 15.0
PASTES_AT_ONCE = 2

PLOT_SECONDS = 5.0
PLOTS_AT_ONCE = 2

# A page has this many cards.
PAGE = 48
