"""Read tables from files as people save them."""

import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..tables import list_labels
from ..text import spreadsheet_safe


def read_table(
    path: str | Path, *, transpose: bool = False, keep: Sequence[str] = (), drop: Sequence[str] = ()
) -> pd.DataFrame:
    """A file's numeric columns as floats, with notes for the user in ``attrs["notes"]``."""
    frame = pd.read_csv(sys.stdin if path == "-" else path, float_precision="round_trip")
    if frame.dtypes.iloc[0].kind not in "biuf" and frame.columns[0] not in keep:
        frame = frame.set_index(frame.columns[0])
    frame = (frame.T if transpose else frame).drop(columns=list(drop))
    text = [name for name in frame.select_dtypes(exclude="number") if name not in keep]
    frame = frame.drop(columns=text)
    frame = frame.astype({name: float for name in frame.select_dtypes("number")})
    frame.attrs["notes"] = [f"Left out text column(s) {list_labels(text)}."] if text else []
    return frame


def read_matrix(path: str | Path) -> pd.DataFrame:
    """A square matrix with a header."""
    return read_table(path)


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Save a table as CSV, with labels that a spreadsheet will not take for formulas."""
    frame.rename(index=spreadsheet_safe, columns=spreadsheet_safe).to_csv(path)
