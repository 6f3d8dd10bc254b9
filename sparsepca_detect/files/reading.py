"""Read a table or a square matrix from a file."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import sources
from .cells import MISSING, NUMBER
from .delimited import read_lines
from .layout import Body, find_body
from .roles import Columns, text_columns

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class Format:
    """How a file is written. What is left as None is worked out from the file.

    Attributes
    ----------
    header : bool
        Whether the first row of the table holds names.
    separator : str
        One character, ``"tab"``, or ``"space"`` for any run of spaces and tabs.
    decimal : {".", ","}
    missing : sequence of str
        Further spellings of a missing cell, such as ``"ND"`` or ``"-999"``.
    encoding : str
    sheet : str
        The name of a workbook's sheet. By default, the first that holds a table.
    """

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    missing: Sequence[str] = ()
    encoding: str | None = None
    sheet: str | None = None


def read_table(
    path: str | Path,
    *,
    transpose: bool = False,
    keep: Sequence[str] = (),
    drop: Sequence[str] = (),
    label: str | bool = True,
    **file_format: Any,
) -> pd.DataFrame:
    r"""Read delimited text, an .xlsx workbook, Parquet or .npy; "-" is standard input.

    Parameters
    ----------
    transpose : bool
        The file has its variables in rows. `keep` and `drop` then name rows, and `drop` can
        also name the file's columns.
    keep : sequence of str
        Columns to return even if they hold text or count the rows.
    drop : sequence of str
        Columns to leave out.
    label : str or bool
        The column of row labels. True looks for one, and False makes every numeric column a
        variable, row counters included.
    **file_format
        The fields of `Format`.

    Returns
    -------
    DataFrame of shape (n_samples, n_variables)
        Floats, with NaN for a missing cell. ``attrs["notes"]`` says what was left out or
        converted.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "trial.csv"
    >>> _ = path.write_text("Trial 7\nplot;height;soil\nA;1,5;clay\nB;n/a;sand\n")
    >>> table = read_table(path)
    >>> table["height"].to_dict()
    {'A': 1.5, 'B': nan}
    >>> table.attrs["notes"][-1]
    'Left out column(s) soil: they hold text.'
    """
    keep, drop, form = _several(keep), _several(drop), Format(**file_format)
    if both := set(keep) & set(drop):
        raise ValueError(f"Column {min(both)!r} is needed, so it cannot be dropped.")
    body, decimal = _open(path, form, transpose=transpose, square=False)
    columns = Columns(body)
    if isinstance(label, str):
        columns.use_as_labels(int(columns.named([label]).argmax()))
    if transpose:
        present = set(columns.names)
        columns.leave_out(columns.named([name for name in drop if name in present]))
        drop = [name for name in drop if name not in present]
    else:
        columns.leave_out(columns.named(drop))
    if label is True:
        if transpose and text_columns(columns.grid)[1:2].any():
            columns.leave_out_counters(())  # the variables' names may follow a row number
        columns.find_labels(() if transpose else keep)
    if transpose:
        columns.leave_out_text()
        if label is not False:
            columns.leave_out_counters(())
        columns.transpose()
        columns.leave_out(columns.named(drop))
    columns.leave_out_text(keep)
    if label is not False:
        columns.leave_out_counters(keep)
    return columns.frame(keep, decimal)


def read_matrix(
    path: str | Path,
    *,
    transpose: bool = False,
    drop: Sequence[str] = (),
    label: str | bool = True,
    **file_format: Any,
) -> pd.DataFrame:
    r"""Read a square matrix, with or without a header and row labels.

    The parameters are those of `read_table`; `drop` removes a row and its column. A numeric first
    row or column is data if the matrix is square with it. A triangle is mirrored.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "matrix.csv"
    >>> _ = path.write_text("a,b\n1,\n0.5,1\n")
    >>> read_matrix(path)
         a    b
    a  1.0  0.5
    b  0.5  1.0
    """
    body, decimal = _open(path, Format(**file_format), transpose=False, square=True)
    columns, n = Columns(body), len(body.grid.rows)
    if isinstance(label, str):
        columns.use_as_labels(int(columns.named([label]).argmax()))
    elif label and (text := text_columns(columns.grid)).any():
        at = int(text.argmax())
        if at == 0 or set(columns.grid.column_texts(at)) <= set(columns.names):
            columns.use_as_labels(at)
    columns.leave_out(text_columns(columns.grid), "they hold text")
    if label and columns.labels is None and len(columns.names) == n + 1:
        columns.find_labels(())
        if columns.labels is None and (columns.grid.numbers[:, 0] - np.arange(n) == 1).all():
            columns.use_as_labels(0)  # too few rows for `find_labels` to call it a counter
    if len(columns.names) != n:
        shape = f"{n} row(s) and {len(columns.names)} numeric column(s)"
        problem = f"A matrix must be square, but this one has {shape}."
        raise ValueError(" ".join([problem, *columns.notes]))
    frame = columns.frame((), decimal)
    if not body.has_header:
        columns.names = [str(at) for at in (range(n) if columns.labels is None else frame.index)]
    elif columns.labels is not None and set(frame.index) == set(columns.names):
        frame = frame.loc[columns.names]
    values = frame.to_numpy()
    blank, above = np.isnan(values), np.triu(np.ones((n, n), bool), 1)
    if n > 1 and (blank[above].all() != blank.T[above].all()):
        values = np.where(blank, values.T, values)
        columns.notes.append("Filled the empty triangle of the matrix from the other one.")
    wanted = ~columns.named(_several(drop))
    matrix = pd.DataFrame(values.T if transpose else values, columns.names, columns.names)
    matrix = matrix.loc[wanted, wanted]
    matrix.attrs["notes"] = columns.notes
    return matrix


def _open(
    path: str | Path, form: Format, *, transpose: bool, square: bool
) -> tuple[Body, str | None]:
    """A file's data cells, and its decimal mark if that is known."""
    separator, decimal = SEPARATOR_NAMES.get(form.separator or "", form.separator), form.decimal
    if separator is not None and separator not in set("\t ,;:|!#$%&*/@\\^_~"):
        raise ValueError(
            f"The separator must be 'tab', 'space' or a sign such as ';', not {separator!r}."
        )
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    missing = {word.strip().lower() for word in _several(form.missing)}
    data, notes = sources.read_bytes(path), list[str]()
    if data in (b"", codecs.BOM_UTF8):
        raise ValueError("The file is empty.")
    is_workbook = data.startswith((sources.WORKBOOK, sources.OLD_WORKBOOK))
    if form.sheet is not None and not is_workbook:
        raise ValueError("Only a workbook has sheets, and this file is not one.")
    if data.startswith(sources.ARRAY):
        body = sources.array_body(data)
    elif data.startswith(sources.PARQUET) and b"\0" in data:
        body = sources.parquet_body(data, missing)
    else:
        if is_workbook:
            separator, decimal = ",", decimal or "."
            data, notes = sources.workbook_as_csv(data, form.sheet, decimal)
        else:
            data, notes = sources.as_utf8(data, form.encoding)
        lines = read_lines(data, separator, missing)
        body = find_body(lines, form.header, transpose=transpose, square=square)
    if not body.grid.kinds.size:
        raise ValueError("The table is empty.")
    for word in missing:
        with suppress(ValueError):  # a code such as -999 was read as a number
            coded = body.grid.has(NUMBER) & (body.grid.numbers == float(word.replace(",", ".")))
            body.grid.numbers[coded], body.grid.kinds[coded] = np.nan, MISSING
    return replace(body, notes=notes + body.notes), decimal


def _several(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]
