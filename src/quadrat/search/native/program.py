"""What the compiled searches offer to Python."""

from ctypes import c_int64

from quadrat.hashlife.native.compiler import Exports
from quadrat.search.native import enumerating, settling
from quadrat.search.native.layout import Ash, Search, Soups

EXPORTS: Exports = {
    settling.run_soups: (Ash, Soups, c_int64),
    enumerating.run_search: (Ash, Search, c_int64),
    enumerating.next_pattern: (Search,),
}
