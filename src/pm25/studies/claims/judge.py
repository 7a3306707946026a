"""The three shapes that a claim takes. The arguments are bootstrap replicates."""

import numpy as np

from pm25.evaluation.bootstrap import interval, verdict

Claim = tuple[str, str, str]  # claim, verdict, evidence


def lower(claim: str, error: np.ndarray, rivals: dict[str, np.ndarray], metric: str = "RMSE") -> Claim:
    """An error is below that of every rival."""
    name = min(rivals, key=lambda rival: rivals[rival][0])
    found = interval(1 - error / np.min(list(rivals.values()), 0))
    which = f"{name}, the best of {len(rivals)}" if len(rivals) > 1 else name
    return (
        claim,
        verdict(found),
        f"{metric} {error[0]:.2f} against {rivals[name][0]:.2f} for {which}: lower by {found:+.1%}",
    )


def above(claim: str, value: np.ndarray, level: float, what: str) -> Claim:
    return claim, verdict(interval((value - level) / (level or 1))), f"{what} {interval(value):.3f}"


def exceeds(claim: str, first: np.ndarray, second: np.ndarray, what: str) -> Claim:
    """For correlations and shares, whose plain difference is already a relative one."""
    found = interval(first - second)
    return claim, verdict(found), f"{what} {first[0]:.3f} against {second[0]:.3f}: a difference of {found:+.3f}"
