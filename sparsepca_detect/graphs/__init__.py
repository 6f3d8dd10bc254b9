"""Graphs: input from arrays, NetworkX and files, and the parts that graph tests share."""

from .graph import Graph, as_graph

__all__ = ["Graph", "as_graph"]
