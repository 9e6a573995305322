"""The readers' inner loops, in Numba. Only `layout` may be imported when the machine code is cached."""
