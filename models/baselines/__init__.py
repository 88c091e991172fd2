"""The classical methods that a model is held against, in NumPy."""

from .fitting import Pass, fit_pca, passes
from .itq import Hyperplanes, fit_itq
from .pca import Pca
from .subject import pca_subject

__all__ = ["Hyperplanes", "Pass", "Pca", "fit_itq", "fit_pca", "passes", "pca_subject"]
