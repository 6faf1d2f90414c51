"""How a run can end early."""

import traceback
from typing import Any

from ..support.errors import InputError, StreamcodecError, describe_os_error

Results = dict[str, Any]


class BlockError(StreamcodecError):
    """A block raised an exception, which is this one's `__cause__`."""

    def __init__(self, block: str, error: BaseException, opening: bool = False) -> None:
        self.block = block
        self.results: Results = {}
        if isinstance(error, StreamcodecError):
            cause, self.exit_status = str(error), error.exit_status
        elif isinstance(error, MemoryError):
            cause = f"out of memory. {error}".strip()
        elif isinstance(error, OSError):
            cause = describe_os_error(error)
            self.exit_status = InputError.exit_status if opening else self.exit_status
        else:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"
        super().__init__(f"block '{block}': {cause}")
        self.reason, self.__cause__ = cause, error

    def __reduce__(self) -> tuple[Any, ...]:
        """It leaves a cluster's worker as a plain error, since its cause may not pickle."""
        return StreamcodecError, self.args, {"exit_status": self.exit_status}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, SIGTERM or a closed terminal stopped a graph. Its files are flushed."""

    def __init__(self, signal_number: int, results: Results) -> None:
        super().__init__()
        self.signal_number, self.results = signal_number, results
