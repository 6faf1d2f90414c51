"""A streaming codec built on sparse superposition codes."""

import lazy_loader

# Importing on first use keeps numba out of `streamcodec --help`. The names are in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
