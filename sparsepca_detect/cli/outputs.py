"""Refuse, before any long work, an output that cannot be saved or would replace another file."""

from pathlib import Path


def check_outputs(*inputs: str, **outputs: str | None) -> None:
    """`outputs` maps each option's name to its path, or to None."""
    taken = {Path(file): "the input" for file in inputs}
    for name, path in ((name, Path(text)) for name, text in outputs.items() if text):
        if name == "plot":
            from ..displays import check_page_path

            check_page_path(path)
        if not path.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {str(path.parent)!r} for --{name}.")
        for other, role in taken.items():
            linked = path.exists() and other.exists() and path.samefile(other)
            if linked or path.resolve() == other.resolve():
                raise ValueError(f"--{name} would overwrite {role}, {path.name!r}.")
        taken[path] = f"the file of --{name}"
