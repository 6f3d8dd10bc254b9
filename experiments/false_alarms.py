"""False alarms of the default test, and of the textbook nulls, on tables with no sparse component.

Run ``python -m experiments.false_alarms``. It saves its p-values as it goes, and goes on from them.
"""

import itertools
import json
import zlib
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed
from scipy.stats import binom

from sparsepca_detect import detect

from .null_tables import SETTINGS

SHAPES = ((500, 30), (200, 100), (60, 500))
SIZES = (4, "auto")
ALPHAS = (0.05, 0.01)
TEXTBOOK = ("gaussian", "permutation")
TEXTBOOK_TABLES = 200
DRAWS = 99
ROUND = 50
SAVED = Path(__file__).parents[1] / "results" / "false_alarms.json"


def pvalue(setting: str, n: int, p: int, k: int | str, null: str, table: int) -> float:
    rng = np.random.default_rng([zlib.crc32(setting.encode()), n, p, table])
    X = SETTINGS[setting](rng, n, p)
    if null == "gaussian" and np.isnan(X).any():
        return np.nan
    return detect(X, k, null=null, n_draws=DRAWS, n_jobs=1, random_state=rng).pvalue


def _round(cell: tuple, start: int) -> list[float]:
    return [pvalue(*cell, table) for table in range(start, start + ROUND)]


def simulate(tables: int, wide_tables: int, n_jobs: int) -> dict[str, list[float]]:
    cells = itertools.product(SETTINGS, SHAPES, SIZES)
    wanted = {(s, n, p, k, "robust"): wide_tables if p > n else tables for s, (n, p), k in cells}
    wanted |= {(s, *SHAPES[1], 4, null): TEXTBOOK_TABLES for s in SETTINGS for null in TEXTBOOK}
    saved = json.loads(SAVED.read_text()) if SAVED.exists() else {}
    SAVED.parent.mkdir(exist_ok=True)
    for start in range(0, max(wanted.values()), ROUND):
        due = [c for c in wanted if len(saved.get(repr(c), ())) == start < wanted[c]]
        rounds = Parallel(n_jobs)(delayed(_round)(cell, start) for cell in due)
        for cell, pvalues in zip(due, rounds, strict=True):
            saved.setdefault(repr(cell), []).extend(pvalues)
        SAVED.write_text(json.dumps(saved))
    return saved


def cells_above_level(pvalues: dict[str, list[float]]) -> list[tuple[str, float]]:
    """The default's cells with too many false alarms, by Holm-corrected binomial tests at 5%."""
    tests = sorted(
        (binom.sf(np.sum(np.array(values) <= alpha) - 1, len(values), alpha), cell, alpha)
        for cell, values in pvalues.items()
        if "robust" in cell
        for alpha in ALPHAS
    )
    above = []
    for chance, cell, alpha in tests:
        if chance > 0.05 / (len(tests) - len(above)):
            break
        above.append((cell, alpha))
    return above


def markdown(pvalues: dict[str, list[float]]) -> str:
    def rates(cell: tuple, alphas: tuple[float, ...]) -> str:
        values = np.array(pvalues[repr(cell)])
        if np.isnan(values).any():
            return "refused"
        return " / ".join(f"{100 * np.mean(values <= alpha):.1f}" for alpha in alphas)

    heads = [*TEXTBOOK, *(f"{n} x {p}, k = {k}" for n, p in SHAPES for k in SIZES)]
    lines = ["| Table | " + " | ".join(heads) + " |", "|---|" + "--:|" * len(heads)]
    for s in SETTINGS:
        cells = [rates((s, *SHAPES[1], 4, null), ALPHAS[:1]) for null in TEXTBOOK]
        cells += [rates((s, n, p, k, "robust"), ALPHAS) for n, p in SHAPES for k in SIZES]
        lines.append(f"| {s} | " + " | ".join(cells) + " |")
    return "\n".join(lines)


@click.command()
@click.option("--tables", default=1000, show_default=True, help="Tables in each cell.")
@click.option("--wide-tables", default=1000, show_default=True, help="The same for 60 x 500.")
@click.option("--jobs", default=-1, help="Processes.")
def main(tables: int, wide_tables: int, jobs: int) -> None:
    pvalues = simulate(tables, wide_tables, jobs)
    click.echo(markdown(pvalues))
    click.echo(f"\nCells above their level: {cells_above_level(pvalues) or 'none'}")


if __name__ == "__main__":
    main()
