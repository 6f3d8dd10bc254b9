"""How kernels are compiled: cached, free of the interpreter lock, and free to reorder sums.

A kernel that Python calls never returns a tuple of arrays. Numba does not check for an error
while it builds one, and Ctrl-C at that moment crashes the interpreter.
"""

from typing import Any

from numba import njit

OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy"}

kernel = njit(**OPTIONS)

# For kernels that allocate nothing. Numba's runtime counts references to every array that is
# passed or sliced, atomically, which in a short kernel costs more than the arithmetic.
LEAN_OPTIONS: dict[str, Any] = OPTIONS | {"_nrt": False}
lean_kernel = njit(**LEAN_OPTIONS)
