import importlib
import pkgutil

import click
from threadpoolctl import threadpool_limits

from .. import benchmarks
from . import best_seconds

NAMES = [
    module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"
]


def _duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{float(f'{seconds:.3g}'):,g} s"


@click.command()
@click.argument("chosen", nargs=-1, type=click.Choice(NAMES))
@click.option("--only", default="", help="Run the cases whose name holds this text.")
def main(chosen: tuple[str, ...], only: str) -> None:
    """Time the CHOSEN benchmarks, or all, and print a Markdown table for each."""
    for name in chosen or NAMES:
        module = importlib.import_module(f".{name}", benchmarks.__name__)
        click.echo(
            f"\n## {name}\n\n| Case | Ours | Peer | Peer's time | Ratio |\n|---|--:|---|--:|--:|"
        )
        for case in module.cases():
            if only not in case.name:
                continue
            with threadpool_limits(1):
                ours = best_seconds(case.ours)
                if ours < 10:  # the first run may have compiled or loaded kernels
                    ours = min(ours, best_seconds(case.ours))
                peer = best_seconds(case.peer) / case.peer_share
            mark = "~" if case.peer_share < 1 else ""
            click.echo(
                f"| {case.name} | {_duration(ours)} | {case.peer_name} | {mark}{_duration(peer)} "
                f"| {mark}{float(f'{peer / ours:.3g}'):,g}x |"
            )


main()
