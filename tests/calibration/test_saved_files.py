import json
import os
from pathlib import Path

import pytest

from sparsepca_detect.calibration import Calibration, CalibrationGrid, calibrate
from sparsepca_detect.calibration.storage import FORMAT_VERSION, write_document

FORMATS = Path(__file__).parent / "formats"
OPTIONS = {"n_draws": 39, "random_state": 0}

DAMAGE = {
    "cut short": (lambda text: text[:-40], "damaged"),
    "one digit": (lambda text: text.replace('"n": 20', '"n": 21'), "damaged"),
    "newer": (lambda text: text.replace('_version": ', '_version": 9'), "newer.*Upgrade"),
    "no version": (lambda text: text.replace("format_version", "other"), "damaged"),
    "other JSON": (lambda _: "[1, 2]", "not a calibration"),
    "a table": (lambda _: "a,b\n1,2\n", "not a calibration"),
    "deeply nested": (lambda _: "[" * 100_000, "not a calibration"),
}


@pytest.fixture
def path(tmp_path):
    calibrate(20, 6, 2, **OPTIONS).save(tmp_path / "saved.json")
    return tmp_path / "saved.json"


@pytest.mark.parametrize("method", ["greedy", "mdp"])
def test_a_saved_calibration_loads_bit_for_bit(method, tmp_path):
    calibration = calibrate(20, 8, "auto", method=method, n_draws=39)
    calibration.save(tmp_path / "saved.json")
    loaded = Calibration.load(tmp_path / "saved.json")
    assert loaded == calibration
    assert (loaded.null_bounds == calibration.null_bounds).all()


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_loads(version):
    file = FORMATS / f"version_{version}.json"
    grid, written = CalibrationGrid.load(file), json.loads(file.read_text())["content"]
    assert [(entry.k, entry.method) for entry in grid] == [
        (k, method) for k in (2, "auto") for method in ("greedy", "mdp")
    ]
    assert [entry.threshold for entry in grid] == pytest.approx([e["threshold"] for e in written])
    with pytest.raises(ValueError, match="holds 4 calibrations"):
        Calibration.load(file)


def test_a_changed_statistic_has_a_new_revision():
    """Saved draws that would still be accepted must be what the installed code draws."""
    for saved in CalibrationGrid.load(FORMATS / f"version_{FORMAT_VERSION}.json"):
        fresh = calibrate(**saved.describe(), n_draws=saved.n_draws, random_state=0)
        if (fresh.tuning, fresh.versions["numpy"]) != (saved.tuning, saved.versions["numpy"]):
            pytest.skip("The stored file is from another revision or another NumPy.")
        assert fresh.threshold == pytest.approx(saved.threshold, rel=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_editor_may_reformat_the_file(path, encoding):
    before = Calibration.load(path)
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert Calibration.load(path) == before


@pytest.mark.parametrize(("spoil", "message"), DAMAGE.values(), ids=DAMAGE)
def test_a_bad_file_is_named_and_left_untouched(path, spoil, message):
    sound, text = Calibration.load(path), spoil(path.read_text())
    path.write_text(text)
    for use in (Calibration.load, sound.save, lambda at: calibrate(20, 6, 2, path=at, **OPTIONS)):
        with pytest.raises((ValueError, FileExistsError), match=message):
            use(path)
    assert path.read_text() == text
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("content", [[], [{"n": 5}], 7])
def test_a_file_with_parts_missing_is_refused(path, content):
    write_document(path, "calibration", content)
    with pytest.raises(ValueError, match=r"damaged|holds no calibration"):
        Calibration.load(path)


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"saved\.json: No space left"):
        calibrate(30, 6, 2, **OPTIONS).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_replaces_one_calibration_but_never_loses_a_grid(path):
    grid = calibrate([30, 40], 6, 2, **OPTIONS)
    grid.save(path)
    with pytest.raises(FileExistsError, match="would lose"):
        grid[0].save(path)
    assert CalibrationGrid.load(path) == grid
