"""What the compiled enumeration offers to Python."""

from ctypes import c_int64

from quadrat.jit.compiler import Exports
from quadrat.search.enumeration.native import backtracking
from quadrat.search.enumeration.native.structs import TreeState

EXPORTS: Exports = {
    backtracking.begin: (TreeState,),
    backtracking.search: (TreeState, c_int64),
}
