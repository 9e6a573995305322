"""What the compiled search for catalysts offers to Python."""

from ctypes import c_int64

from quadrat.jit.compiler import Exports
from quadrat.search.catalyst.native import tree
from quadrat.search.catalyst.native.structs import PlacementTree, Space

EXPORTS: Exports = {
    tree.begin: (PlacementTree, Space),
    tree.search: (PlacementTree, Space, c_int64),
}
