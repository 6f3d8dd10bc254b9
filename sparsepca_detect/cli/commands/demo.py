"""``sparsepca-detect demo``."""

import click

INTRODUCTION = """\
The Wisconsin breast cancer table (Wolberg, Street and Mangasarian), as scikit-learn
ships it: 30 measurements of the cell nuclei in each of 569 biopsies.
"""


@click.command()
def command() -> None:
    """Run the test on a real table that scikit-learn ships."""
    from sklearn.datasets import load_breast_cancer

    from ...estimator import SparsePCADetector

    click.echo(INTRODUCTION)
    table = load_breast_cancer(as_frame=True).data
    click.echo(SparsePCADetector(random_state=0).fit(table).summary())
    click.echo("\nTo test your own table: sparsepca-detect detect FILE")
