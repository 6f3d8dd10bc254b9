"""The ``--scheduler`` option, which moves a command's draws to a Dask cluster."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import click

CONNECT_SECONDS = 10


def scheduler_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add ``--scheduler ADDRESS`` to a command, whose function never sees the option."""

    @click.option("--scheduler", metavar="ADDRESS", help="Run the draws on this Dask cluster.")
    @functools.wraps(command)
    def on_cluster(*arguments: Any, scheduler: str | None, **options: Any) -> None:
        with contextlib.nullcontext() if scheduler is None else _connected(scheduler):
            command(*arguments, **options)

    return on_cluster


@contextlib.contextmanager
def _connected(address: str) -> Iterator[None]:
    import joblib

    try:
        from distributed import Client
    except ImportError as error:
        raise ImportError(
            "--scheduler needs Dask. Install it with: pip install 'sparsepca-detect[dask]'"
        ) from error
    if not address.strip():  # Dask would fall back on an address from its own configuration
        raise ValueError("--scheduler needs an address, such as tcp://127.0.0.1:8786.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"Could not reach a Dask scheduler at {address!r}: {error}") from error
    with client, joblib.parallel_config(backend="dask", client=client, n_jobs=-1):
        _check_workers(client)
        yield


def _check_workers(client: Any) -> None:
    """Workers with another version could compute another statistic than the data get."""
    from importlib.metadata import version

    ours = version("sparsepca-detect")
    versions = client.run(version, "sparsepca-detect", on_error="return")
    if not versions:
        warnings.warn("The Dask cluster has no workers yet. The draws wait for one.", stacklevel=2)
    for worker, theirs in versions.items():
        if theirs != ours:
            found = f"version {theirs}" if isinstance(theirs, str) else "none"
            raise ValueError(
                f"Every Dask worker needs sparsepca-detect {ours}, but {worker} has {found}."
            )
