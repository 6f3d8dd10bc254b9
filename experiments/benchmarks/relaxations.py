"""The SDP at a proven gap of 1e-4 beside CVXPY with SCS, and MDP beside a 100-point grid."""

from collections.abc import Iterator
from functools import partial

from sparsepca_detect import solve

from . import Case
from ._inputs import matrix
from ._peers import mdp_on_a_grid, scs

K = 10
SDP = (
    ("communities_corr", 0),
    ("stockdata", 150),
    ("colon", 200),
    ("arrhythmia_corr", 0),
    ("spiked", 100),
    ("spiked", 300),
    ("noise", 100),
    ("noise", 200),
    ("noise", 300),
)
MDP = (("colon", 500), ("prostate", 500), ("spiked", 500), ("noise", 500), ("noise", 50))


def cases() -> Iterator[Case]:
    for method, problems, peer_name, peer in (
        ("sdp", SDP, "CVXPY with SCS", scs),
        ("mdp", MDP, "100-point grid", mdp_on_a_grid),
    ):
        for name, p in problems:
            if (A := matrix(name, p)) is not None:
                label = f"{method}, {name}, p = {len(A)}"
                yield Case(label, partial(solve, A, K, method), peer_name, partial(peer, A, K))
    if (A := matrix("colon")) is not None:
        yield Case("sdp to 1e-3, colon, p = 2,000", partial(solve, A, K, "sdp", tol=1e-3))
