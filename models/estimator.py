"""An autoencoder as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from ..schemas.blocks import Block
from ..schemas.goals import DEFAULT_GOAL
from ..schemas.model_options import ModelOptions
from .baselines import fit_pca
from .core.batches import in_batches
from .measures import squared_errors
from .rows import Rows
from .training import train

VALIDATION_SHARE = 0.1
PCA_COMPONENTS = 256
ARRAYS: dict[str, Any] = {"dtype": np.float32, "force_all_finite": "allow-nan"}


class AutoencoderTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An autoencoder that stands wherever scikit-learn's `PCA` does.

    Like `PCA` it does not scale the columns. NaN is a missing cell. A tenth of the rows is held
    out to choose the checkpoint.

    Args:
        code_size: The numbers in a code. With None, it is chosen from the data.
        model: Presets, such as `"sparse,denoising"`.
        goal: What the model is for, as `--goal` says it.
        epochs: Passes over the rows. With None, training stops by itself.
        image_shape: (height, width, channels), if each row is a flattened image in 0 to 1.
        options: Any other settings of `ModelOptions`.
        random_state: Fixes the held-out rows, the first weights and the noise.

    Attributes:
        autoencoder_: The Keras model, after `fit`.
        summary_: What training chose and found.
        history_: The terms and the validation loss at each validation.
    """

    def __init__(
        self,
        code_size: int | None = None,
        *,
        model: str | Sequence[str] = (),
        goal: str = DEFAULT_GOAL,
        epochs: int | None = None,
        image_shape: tuple[int, int, int] | None = None,
        options: dict[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.code_size = code_size
        self.model = model
        self.goal = goal
        self.epochs = epochs
        self.image_shape = image_shape
        self.options = options
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> "AutoencoderTransformer":
        """Trains on `X` [rows, width], and returns itself. `y` is ignored."""
        x = np.asarray(
            self._validate_data(X, ensure_min_samples=3, ensure_min_features=2, **ARRAYS)
        )
        random = check_random_state(self.random_state)
        named = {name: getattr(self, name) for name in ("code_size", "model", "goal", "epochs")}
        seed = {"seed": int(random.randint(2**31 - 1))}
        options = ModelOptions.model_validate(seed | named | (self.options or {}))
        held_out, kept = np.split(random.permutation(len(x)), [int(VALIDATION_SHARE * len(x)) + 1])
        training = Rows.of(x[kept])
        pca = fit_pca(training, max(PCA_COMPONENTS, options.code_size or 0))
        trained = train(options, [self._block(x.shape[1])], training, Rows.of(x[held_out]), pca)
        self.autoencoder_, self.summary_, self.history_ = trained
        self._n_features_out = trained.summary.code_size
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Rows [n, width] to codes, float32 [n, code size]."""
        x = self._rows(X)
        return in_batches(self.autoencoder_.encode, x)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Codes [n, code size] to rows, float32 [n, width]."""
        check_is_fitted(self)
        codes = check_array(X, **ARRAYS)
        if codes.shape[1] != self._n_features_out:
            raise ValueError(f"A code has {self._n_features_out} numbers, not {codes.shape[1]}.")
        return in_batches(self.autoencoder_.decode, codes)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean squared error per row, so that a search takes the highest."""
        x = self._rows(X)
        return -float(squared_errors(x, in_batches(self.autoencoder_.reconstruct, x)).mean())

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.asarray(self._validate_data(X, reset=False, **ARRAYS))

    def _block(self, width: int) -> Block:
        if self.image_shape is None:
            return Block(name="x", kind="numbers", shape=(width,))
        block = Block(name="x", kind="image", shape=self.image_shape)
        if len(block.shape) != 3 or block.width != width:
            raise ValueError(
                f"image_shape must be a height, width and channels that make {width} values, "
                f"not {self.image_shape}."
            )
        return block

    def _more_tags(self) -> dict[str, Any]:
        return {"allow_nan": True, "preserves_dtype": [np.float32]}
