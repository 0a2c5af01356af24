"""How kernels are compiled."""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from numba import njit

Function = Callable[..., Any]


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk wherever numba finds a place for it."""
    return _compile_with_cache(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates no array, and so needs no reference counting in its loops."""
    return _compile_with_cache(function, _nrt=False)


def inline(function: Function) -> Function:
    """A helper that allocates no array and is compiled into its callers, so that a call costs nothing."""
    return _compile(function, forceinline=True, _nrt=False, no_cpython_wrapper=True)


@cache
def _hash_sources() -> str:
    sources = sorted((each for each in files(__package__).iterdir() if each.name.endswith(".py")), key=str)
    return sha256(b"".join(each.read_bytes() for each in sources)).hexdigest()[:8]


def _compile_with_cache(function: Function, **options: bool) -> Function:
    # numba notices a change only in the kernel's own file, not in the files of the helpers inside it.
    function.__qualname__ += f"_{_hash_sources()}"
    try:
        return _compile(function, cache=True, **options)
    except (RuntimeError, OSError):  # imported from an archive, or no folder is writable
        return _compile(function, **options)


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return njit(**options)(function)
