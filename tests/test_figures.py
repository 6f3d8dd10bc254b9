import pytest

from experiments import datasets, figures


@pytest.mark.parametrize("name", figures.names())
def test_quick_figure_saves_numbers_and_a_picture(name, tmp_path):
    try:
        record = figures.make(name, True, tmp_path, tmp_path)
    except FileNotFoundError:
        if datasets.available():
            raise
        pytest.skip("the public data sets are absent")
    assert record["numbers"]
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
