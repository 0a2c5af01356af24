"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the machine code on disk wherever numba finds a place for it."""
    try:
        return njit(cache=True, nogil=True, error_model="numpy")(function)
    except (RuntimeError, OSError):  # imported from an archive, or no folder is writable
        return njit(nogil=True, error_model="numpy")(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is compiled into the kernels that call it, so that a call costs nothing."""
    return njit(inline="always", error_model="numpy")(function)
