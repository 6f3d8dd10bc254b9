"""The kernels beside their plain twins: the csv module, `float` and `read_cell`."""

import csv
import io
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparsepca_detect.files import scanner
from sparsepca_detect.files.cells import WORD, read_cell
from sparsepca_detect.files.delimited import read_lines


def scan(texts):
    data = np.frombuffer((";".join(texts) + "\n").encode(), np.uint8)
    return scanner.read_numbers(data, scanner.split(data, ";", len(texts))[0])


@pytest.mark.parametrize("form", ["%r", "%.17g", "%.18e", "%.15g", "%.3e", "%.6f"])
def test_the_kernel_reads_nearly_every_float_and_exactly(form, rng):
    values = rng.standard_normal(20_000) * 10.0 ** rng.integers(-200, 12, 20_000)
    texts = [form % value for value in values.tolist()]
    numbers, kinds = scan(texts)
    read = kinds != WORD
    assert read.mean() > 0.99
    assert np.array_equal(numbers[read], np.array([float(text) for text in texts])[read])


def test_rounding_is_exact_near_the_midpoints_of_floats_and_at_their_limits(rng):
    lows = (rng.random(4000) * 10.0 ** rng.integers(-30, 30, 4000)).tolist()
    middles = [(Decimal(low) + Decimal(np.nextafter(low, np.inf))) / 2 for low in lows]
    texts = [f"{middle:.{digits}e}" for middle in middles for digits in (16, 17, 18, 24)]
    texts += [str(2**53 + 1), str(2**53 + 3), "9" * 19, str(2**64 + 5), "0." + "0" * 30 + "7"]
    texts += [
        "5e-324",
        "1.7976931348623157e308",
        "1e999",
        "-0.0",
        "1e23",
        "9999999999999999999e250",
    ]
    numbers = read_lines(";".join(texts).encode(), ";", ()).grid.numbers[0]
    assert numbers.tobytes() == np.array([float(text) for text in texts]).tobytes()


def test_the_kernel_agrees_with_read_cell_on_any_string_of_signs(rng):
    signs = rng.choice(list("00112359.,-+eE "), (30_000, 7)).tolist()
    texts = ["".join(row[: 1 + at % 7]) for at, row in enumerate(signs)]
    for text, number, kind in zip(texts, *scan(texts), strict=True):
        if kind != WORD:
            np.testing.assert_equal((number, kind), read_cell(text.strip()), err_msg=text)


@given(
    st.lists(st.lists(st.text('a1é,;"\n ', max_size=5), min_size=1, max_size=4), max_size=4),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_cells_are_those_that_the_csv_module_wrote(rows, quoting):
    rows = [["x"], *(["x", *row] for row in rows)]
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    lines = read_lines(text.getvalue().encode(), ",", ())
    read = [lines.grid.row_texts(row)[:width] for row, width in enumerate(lines.widths)]
    assert read == [[cell.strip() for cell in row] for row in rows]


def test_scanning_in_parts_changes_nothing(monkeypatch):
    text = b'"a\nb",c\n' + b"1.5,22\n" * 9
    whole = read_lines(text, ",", ()).grid
    monkeypatch.setattr(scanner, "BYTES_PER_CALL", 3)
    monkeypatch.setattr(scanner, "CELLS_PER_CALL", 3)
    np.testing.assert_array_equal(read_lines(text, ",", ()).grid.numbers, whole.numbers)
