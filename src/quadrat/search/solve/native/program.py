"""What the compiled search for ships offers to Python."""

from quadrat.jit.compiler import Exports
from quadrat.search.solve.native import branches
from quadrat.search.solve.native.structs import Strip

EXPORTS: Exports = {branches.follow_branches: (Strip,)}
