"""Reading CSV files, beside pandas with its default floats, which are not exact, and exact ones."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from sparsepca_detect.files import read_table

from . import Case

SHAPES = (62, 2_000), (1_257, 452), (200, 20_000), (100_000, 50)
NUMBER_FORMATS = {"4 decimals": "%.4f", "17 digits": "%.17g"}


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for n, p in SHAPES:
            for style, number in NUMBER_FORMATS.items():
                _write(path, rng.standard_normal((min(n, 100), p)), n, number)
                name, ours = f"{n:,} x {p:,}, {style}", partial(read_table, path)
                peer = partial(pd.read_csv, path, index_col=0)
                yield Case(name, ours, "pandas.read_csv", peer)
                if style == "17 digits":
                    exact = partial(peer, float_precision="round_trip")
                    yield Case(name, ours, "pandas.read_csv, round_trip", exact)


def _write(path: Path, rows: np.ndarray, n: int, number: str) -> None:
    """A labelled table of n rows. They repeat `rows`, since formatting floats is slow."""
    lines = [",".join([number] * len(row)) % tuple(row) for row in rows.tolist()]
    header = ",".join(["sample", *(f"gene{j}" for j in range(rows.shape[1]))])
    path.write_text("\n".join([header, *(f"s{t},{lines[t % len(lines)]}" for t in range(n)), ""]))
