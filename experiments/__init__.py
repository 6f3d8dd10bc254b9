"""Figures, simulations and benchmarks. None of it is installed with the package."""
