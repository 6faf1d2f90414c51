"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from .errors import InputError


def require(module: str) -> Any:
    """Import a library of the extra `all`, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs {module.partition('.')[0]}, which is not installed. "
            "In streamcodec's folder, run: pip install '.[all]'"
        ) from error
