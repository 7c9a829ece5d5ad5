"""The Dirichlet parameters under which given expected logarithms are likeliest, by Newton-Raphson."""

import numpy as np
from scipy.special import gammaln, polygamma, psi

SMALLEST = 1e-4  # a topic that no document uses would otherwise drive its parameter to zero


def log_likelihood(alpha: np.ndarray, mean_logs: np.ndarray, repeats: int = 1) -> float:
    """E[log Dir(x | α)] less its constant. Each entry of ``alpha`` stands for ``repeats`` dimensions."""
    return float(gammaln(repeats * alpha.sum()) + repeats * (alpha @ mean_logs - gammaln(alpha).sum()))


def newton(alpha: np.ndarray, mean_logs: np.ndarray, repeats: int = 1) -> np.ndarray:
    """Maximise ``log_likelihood`` from ``alpha``; a symmetric prior is one entry, repeated.

    The Hessian is a diagonal plus a constant, so a step takes linear time (Blei et al. 2003, A.2).
    Steps are halved until they help, so the result is never worse than the start.
    """
    if len(alpha) * repeats < 2:
        return alpha
    value = log_likelihood(alpha, mean_logs, repeats)
    for _ in range(100):
        total = repeats * alpha.sum()
        gradient = psi(total) - psi(alpha) + mean_logs
        diagonal = polygamma(1, alpha)
        shared = (gradient / diagonal).sum() / (1 / (repeats * polygamma(1, total)) - (1 / diagonal).sum())
        step = (gradient + shared) / diagonal
        for _ in range(30):
            trial = np.maximum(alpha + step, np.maximum(alpha / 10, SMALLEST))
            trial_value = log_likelihood(trial, mean_logs, repeats)
            if trial_value >= value:
                break
            step /= 2
        else:
            break
        settled = np.abs(trial / alpha - 1).max() < 1e-6
        alpha, value = trial, trial_value
        if settled:
            break
    return alpha
