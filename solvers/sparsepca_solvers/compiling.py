"""How kernels are compiled: cached, free of the interpreter lock, and free to reorder sums."""

from typing import Any

from numba import njit

OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "fastmath": True, "error_model": "numpy"}

kernel = njit(**OPTIONS)

# For kernels that allocate nothing. Numba's runtime counts references to every array that is
# passed or sliced, atomically, which in a short kernel costs more than the arithmetic.
lean_kernel = njit(**OPTIONS | {"_nrt": False})
