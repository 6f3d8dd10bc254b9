import runpy
from pathlib import Path

import pytest

from sparsepca_detect.problems import communities

SCRIPT = str(Path(__file__).parents[2] / "examples" / "bayesian_exercises.py")


def test_every_exercise_agrees_with_its_simulation(capsys):
    runpy.run_path(SCRIPT, run_name="__main__")
    assert len(capsys.readouterr().out.splitlines()) == 1 + 12


def test_a_vertex_counted_as_its_own_mate_is_caught(monkeypatch):
    monkeypatch.setattr(communities, "same_cluster_posterior", lambda n, p, q: p / (p + q))
    with pytest.raises(SystemExit, match="contradicts"):
        runpy.run_path(SCRIPT, run_name="__main__")
