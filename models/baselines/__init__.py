"""The classical methods that a model is held against, in NumPy."""

from .fitting import Pass, fit_pca, passes
from .itq import ITQ_ROWS, Hyperplanes, fit_itq, fit_planes
from .pca import Pca
from .predictor import pca_predictor

__all__ = [
    "ITQ_ROWS",
    "Hyperplanes",
    "Pass",
    "Pca",
    "fit_itq",
    "fit_pca",
    "fit_planes",
    "passes",
    "pca_predictor",
]
