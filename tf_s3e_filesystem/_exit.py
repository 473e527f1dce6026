"""The last moment at which the interpreter is whole."""

import atexit
from collections.abc import Callable


class _WhenReleased:
    def __init__(self, action: Callable[[], object]) -> None:
        self._action = action
        self._exiting = False  # multiprocessing releases its parent's handlers in a forked child.

    def __call__(self) -> None:
        self._exiting = True

    def __del__(self) -> None:
        if self._exiting:
            self._action()


def after_exit_handlers(action: Callable[[], object]) -> None:
    """Runs `action` after every `atexit` handler, also those registered before our import.

    `atexit` calls the oldest handler last, but releases none until it has called them all.
    """
    atexit.register(_WhenReleased(action))
