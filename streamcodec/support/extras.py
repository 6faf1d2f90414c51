"""Libraries that only some features need."""

import sys
from importlib import import_module
from typing import Any

from .errors import InputError

# Debian's packages show through a venv that sees GNU Radio, and its matplotlib is older than this.
_OLDEST_MATPLOTLIB = 3, 7
_REQUIREMENTS = {"zmq": "pyzmq", "matplotlib": "matplotlib>={}.{}".format(*_OLDEST_MATPLOTLIB)}


def require(module: str) -> Any:
    """Import a library of the extra `all`, or say how to get it."""
    name = module.partition(".")[0]
    try:
        found = import_module(module)
    except ImportError as error:
        raise _lacking(name) from error
    if module == "matplotlib" and found.__version_info__ < _OLDEST_MATPLOTLIB:
        raise _lacking(name)
    return found


def _lacking(name: str) -> InputError:
    requirement = _REQUIREMENTS.get(name, name)
    # Left to itself pip would bring numpy 2, which breaks a GNU Radio that was built for numpy 1.
    is_old = getattr(sys.modules.get("numpy"), "__version__", "").startswith("1.")
    keep = ' "numpy<2"' if is_old else ""
    return InputError(
        f"this needs {requirement}, which comes with the extra `all`. "
        f'Run: pip install "{requirement}"{keep}'
    )
