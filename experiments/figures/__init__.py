"""One module for each figure.

Each has ``simulate(quick)``, which returns seeded numbers that JSON can hold, and
``draw(numbers)``, which returns a Matplotlib figure. ``python -m experiments.figures`` runs them.
"""

import importlib
import json
import pkgutil
import time
from pathlib import Path


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]


def make(name: str, quick: bool, numbers_to: Path, pictures_to: Path, redraw: bool = False) -> dict:
    """Simulate a figure, save its numbers, then draw it from the saved ones."""
    module = importlib.import_module(f".{name}", __name__)
    saved = numbers_to / f"{name}.json"
    if not redraw:
        wall, cpu = time.perf_counter(), time.process_time()
        numbers = module.simulate(quick)
        seconds = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
        numbers_to.mkdir(parents=True, exist_ok=True)
        text = json.dumps({"seconds": seconds, "numbers": numbers}, default=lambda x: x.tolist())
        saved.write_text(text)
    record = json.loads(saved.read_text())
    pictures_to.mkdir(parents=True, exist_ok=True)
    module.draw(record["numbers"]).savefig(pictures_to / f"{name}.png", dpi=110)
    return record
