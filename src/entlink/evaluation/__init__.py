"""Scoring a linker, or stored predictions, against labelled documents."""

from entlink.evaluation.report import CAUSES, Mistake, Report
from entlink.evaluation.running import evaluate, evaluate_predictions

__all__ = ["CAUSES", "Mistake", "Report", "evaluate", "evaluate_predictions"]
