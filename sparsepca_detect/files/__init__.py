"""Read tables from files as people save them, and write them safely.

Reading goes in steps: `sources` opens the file, `delimited` cuts text into `cells`, `layout` finds
the table among them, `roles` sorts its columns and `decimals` settles its numbers.
"""

from .reading import Format, read_matrix, read_table
from .writing import write_table

__all__ = ["Format", "read_matrix", "read_table", "write_table"]
