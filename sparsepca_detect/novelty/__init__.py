"""Find what a test sample holds that a background sample does not.

`detector` checks the input and joins the samples in a `pool`. The default evaluator counts test
points in `regions` and fits their `excess`; the other `evaluators` work from `neighbours`.
`report` puts a result in words and pictures.
"""

from .detector import EVALUATORS, NoveltyDetector

__all__ = ["EVALUATORS", "NoveltyDetector"]
