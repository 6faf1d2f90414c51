"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from .errors import InputError


def require(module: str) -> Any:
    """Import a library of the extra `all`, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        name = module.partition(".")[0]
        package = {"zmq": "pyzmq"}.get(name, name)
        raise InputError(
            f"this needs {package}, which comes with the extra `all`. Run: pip install {package}"
        ) from error
