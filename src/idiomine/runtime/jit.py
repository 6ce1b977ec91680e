"""The `kernel` decorator: the package's Numba options, with Numba imported on first call.

Importing Numba and loading a cached kernel takes over half a second, and compiling takes several. For a few
sentences the interpreter is faster, so kernels declared `interpretable` can also run as plain Python.

Numba cannot compile a reference to an unresolved lazy import: a module must eagerly import what its kernels use.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from typing import Any, Literal

import numpy as np
lazy import numba

from idiomine.runtime.jit_cache import enable_cache

_is_interpreting = ContextVar("is_interpreting", default=False)


class Kernel[Result]:
    """A function that is compiled on first call, from Python or from another kernel.

    Numba reads `py_func`, `targetoptions` and `_numba_type_`, as it does from its own dispatchers.
    """

    def __init__(
        self,
        function: Callable[..., Result],
        options: dict[str, Any],
        interpretable: bool | Callable[..., Any],
        widens_integers: bool,
    ) -> None:
        self.py_func = function
        self.targetoptions = options
        self._interpreted_function = interpretable if callable(interpretable) else function if interpretable else None
        self._widens_integers = widens_integers
        self._is_subroutine = "no_cpython_wrapper" in options
        self._dispatcher: Any = None
        self._lock = Lock()

    @property
    def dispatcher(self) -> Any:
        with self._lock:
            if self._dispatcher is None:
                dispatcher = numba.njit(**self.targetoptions)(self.py_func)
                if not self._is_subroutine:  # else its callers' caches include it
                    enable_cache(dispatcher)
                if self._widens_integers:
                    _widen_integer_arguments(dispatcher)
                self._dispatcher = dispatcher
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Result:
        if self._interpreted_function is not None and (_is_interpreting.get() or self._is_subroutine):
            return self._interpreted_function(*arguments)
        result: Result = (self._dispatcher or self.dispatcher)(*arguments)
        return result


def kernel[Result](
    *,
    allocates: bool = True,
    inline: Literal["llvm", "numba"] | None = None,
    fastmath: bool = False,
    checks_division: bool = True,
    interpretable: bool | Callable[..., Any] = False,
    widens_integers: bool = False,
) -> Callable[[Callable[..., Result]], Kernel[Result]]:
    """Declare a cached kernel that releases the GIL.

    Args:
        allocates: False turns off reference counting, which is faster; the kernel then cannot create arrays.
        inline: "llvm" inlines the compiled code into its callers, and implies `allocates=False`. "numba" inlines the
            function before type inference.
        fastmath: Allow reordering of floating-point operations.
        checks_division: False omits the check for division by zero.
        interpretable: Run as plain Python inside `interpret_kernels`. Its callees must be interpretable too. If this is
            a function, such as a NumPy equivalent of a loop, it runs there instead.
        widens_integers: Other kernels pass every integer as int64. Numba otherwise compiles the kernel again for each
            integer type and for each constant argument.
    """
    options: dict[str, Any] = {"nogil": True, "fastmath": fastmath}
    if not allocates or inline == "llvm":
        options["_nrt"] = False
    if inline:
        options |= {"forceinline": True} if inline == "llvm" else {"inline": "always"}
    if not checks_division:
        options["error_model"] = "numpy"
    return lambda function: Kernel(function, options, interpretable, widens_integers)


def subroutine[Result](*, inline: bool = False) -> Callable[[Callable[..., Result]], Kernel[Result]]:
    """Declare an interpretable kernel that is compiled only for other kernels; from Python it is interpreted.

    It has no entry point for Python, which takes as long to compile as a small kernel. It widens integers, and cannot
    create arrays.
    """
    options = {"_nrt": False, "forceinline": inline, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return lambda function: Kernel(function, options, interpretable=True, widens_integers=True)


def _widen_integer_arguments(dispatcher: Any) -> None:
    get_call_template = dispatcher.get_call_template

    def widen_type(argument_type: Any) -> Any:
        is_integer = isinstance(argument_type, numba.types.Integer)
        return numba.types.int64 if is_integer else numba.types.unliteral(argument_type)

    dispatcher.get_call_template = lambda types, keywords: get_call_template(tuple(map(widen_type, types)), keywords)


@contextmanager
def interpret_kernels(is_enabled: bool = True) -> Iterator[None]:
    """Run interpretable kernels as plain Python in the current thread."""
    with _is_interpreting.set(is_enabled), np.errstate(over="ignore"):  # hashes overflow by design
        yield


def is_interpreting() -> bool:
    return _is_interpreting.get()
