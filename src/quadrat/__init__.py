"""Quadrat: a fast Hashlife engine for multistate cellular automata.

`__init__.pyi` lists the public names. Each is imported on first use, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
