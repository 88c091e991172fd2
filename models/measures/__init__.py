"""What the gate decides by. One function measures a model, PCA and the served version alike."""

from functools import partial

from . import detection, geometry, imputation, reconstruction, retrieval
from .base import Measure, Predictor, Sample
from .reconstruction import squared_errors

__all__ = ["MEASURES", "Measure", "Predictor", "Sample", "squared_errors"]

PAIRED_ROWS = 2000
"""For the measures that look at every pair of rows."""

MEASURES = {
    "squared_error": Measure("squared error", reconstruction.squared_error, None),
    # The same figure, on terms that a version with another body does not share.
    **{
        name: Measure(f"squared error of {what}", reconstruction.squared_error, None)
        for name, what in [
            ("paired_error", "each half, given the other"),
            ("folded_error", "a folded sequence"),
            ("rating_error", "held-out ratings"),
        ]
    },
    "robust_error": Measure("squared error, capped by cell", reconstruction.robust_error, 10_000),
    **{
        f"{noise}_denoising": Measure(
            f"squared error after {noise.replace('_', '-')} noise",
            partial(reconstruction.denoising_error, corrupt),
            10_000,
            basis=reconstruction.noise_basis,
        )
        for noise, corrupt in reconstruction.NOISES.items()
    },
    "recall": Measure(
        "recall 10@10",
        retrieval.missed_neighbours,
        PAIRED_ROWS,
        shortfall=True,
        baseline="ITQ",
        searches=True,
    ),
    "retrieval": Measure(
        "mean average precision",
        retrieval.missed_matches,
        PAIRED_ROWS,
        shortfall=True,
        baseline="ITQ",
        basis=retrieval.basis,
    ),
    "detection": Measure(
        "ROC-AUC",
        detection.missed_anomalies,
        5000,
        shortfall=True,
        baseline="PCA's error",
        ranks_by_distance=True,
        basis=detection.basis,
    ),
    "monitoring": Measure(
        "ROC-AUC", detection.missed_anomalies, None, shortfall=True, follows_time=True
    ),
    "imputation": Measure(
        "error on hidden cells",
        imputation.hidden_cell_error,
        5000,
        baseline="regression through PCA",
        basis=imputation.basis,
    ),
    "separation": Measure(
        "ROC-AUC of the reconstruction error",
        detection.overlap,
        5000,
        shortfall=True,
        basis=detection.overlap_basis,
    ),
    "sample_distance": Measure(
        "distance between samples and real rows",
        geometry.sample_distance,
        PAIRED_ROWS,
        baseline="probabilistic PCA",
    ),
    "stress": Measure("stress of the codes' distances", geometry.stress, PAIRED_ROWS),
    "lost_neighbours": Measure(
        "share of neighbours kept", geometry.lost_neighbours, PAIRED_ROWS, shortfall=True
    ),
    "mixed_classes": Measure(
        "share of neighbours in the same class", geometry.mixed_classes, PAIRED_ROWS, shortfall=True
    ),
    "similarity_error": Measure(
        "squared error of similarities", geometry.similarity_error, PAIRED_ROWS
    ),
}
