"""What the compiled searches offer to Python."""

from ctypes import c_int64

from quadrat.hashlife.native.compiler import Exports
from quadrat.hashlife.native.layout import Words
from quadrat.search.native import colliding, enumerating, settling
from quadrat.search.native.layout import Ash, Collisions, Search, Soups

EXPORTS: Exports = {
    settling.run_soups: (Ash, Soups, c_int64),
    enumerating.run_search: (Ash, Search, c_int64),
    enumerating.next_pattern: (Search,),
    colliding.run_collisions: (Ash, Ash, Collisions, c_int64),
    colliding.want: (Ash, Words, c_int64, c_int64),
}
