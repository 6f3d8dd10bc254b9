import importlib
import pkgutil

import click
from threadpoolctl import threadpool_limits

from .. import benchmarks
from . import Case, best_seconds, peak_bytes

NAMES = [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"
]
HEADING = "| Case | Ours | Memory | Peer | Peer's time | Ratio |\n|---|--:|--:|---|--:|--:|"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,g}"


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{_rounded(seconds)} s"


def _row(case: Case) -> str:
    ours = best_seconds(case.ours, patience=0.1)
    if ours < 6:  # the first run may have loaded kernels
        ours = min(ours, best_seconds(case.ours, patience=0.3))
    memory = peak_bytes(case.ours)
    cells = [case.name, _duration(ours), f"{memory / 1e6:,.0f} MB", case.peer_name, "", ""]
    if case.peer is not None:
        peer, mark = best_seconds(case.peer) / case.peer_share, "~" * (case.peer_share < 1)
        cells[-2:] = mark + _duration(peer), f"{mark}{_rounded(peer / ours)}x"
    return f"| {' | '.join(cells)} |"


@click.command()
@click.argument("chosen", nargs=-1, type=click.Choice(NAMES))
@click.option("--only", default="", help="Run the cases whose name holds this text.")
def main(chosen: tuple[str, ...], only: str) -> None:
    """Time the CHOSEN benchmarks, or all, and print a Markdown table for each."""
    for name in chosen or NAMES:
        module = importlib.import_module(f".{name}", benchmarks.__name__)
        click.echo(f"\n## {name}\n\n{HEADING}")
        with threadpool_limits(1):
            for case in module.cases():
                if only in case.name:
                    click.echo(_row(case))


main()
