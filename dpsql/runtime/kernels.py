"""The decorator of every Numba kernel. Its cache saves time, and no release depends on it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from numba import njit, types
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

_UNUSABLE = (OSError, EOFError, UnpicklingError)  # The disk is full, or the file is unreadable.


class _OptionalCache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Load without Numba's usual imports of its whole library, which only compiling needs."""
        rtsys.initialize(target_context)
        with suppress(*_UNUSABLE):
            return self._load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except _UNUSABLE:
            # The index is written first, so it may now name the code of an older version.
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile as `njit(**options)` does, with a cache where one can be written."""
    options["no_cfunc_wrapper"] = True  # Nothing calls a kernel from C.

    def decorate(function: Callable[..., Any]) -> Any:
        compiled: Any = njit(**options)(function)
        typed = compiled.get_call_template  # It would compile a copy for each constant argument.
        compiled.get_call_template = lambda args, kws: typed(tuple(map(types.unliteral, args)), kws)
        with suppress(RuntimeError):  # Numba found no folder that it may write to.
            compiled._cache = _OptionalCache(function)
        return compiled

    return decorate
