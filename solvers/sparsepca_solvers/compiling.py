"""How kernels are compiled: cached, free of the interpreter lock, and free to reorder sums."""

from numba import njit

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

# For kernels that allocate nothing. Numba's runtime counts references to every array that is
# passed or sliced, atomically, which in a short kernel costs more than the arithmetic.
lean_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", _nrt=False)
