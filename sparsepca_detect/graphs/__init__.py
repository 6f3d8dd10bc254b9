"""Graphs: input from arrays, NetworkX and files, and the kernels that graph tests share."""
