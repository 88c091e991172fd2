"""The named variants. Each is a few settings, laid out as a `Recipe`'s are."""

from typing import Any


def _sparse(form: str, activation: str) -> dict[str, Any]:
    return {"code": {"activation": activation}, "penalties": {"sparsity": {"form": form}}}


def _adversarial(prior: str) -> dict[str, Any]:
    return {"code": {"kind": "adversarial", "prior": prior}}


def _body(kind: str, **settings: Any) -> dict[str, Any]:
    """A body that has no branches."""
    return {"body": {"kind": kind, "image": "dense", "sequence": "dense", **settings}}


DEFAULT = "default"
"""Sets nothing. It names the model that is chosen from the data and the goal."""
RATINGS = "dual"
"""The preset that reads a table of ratings. It and `--ratings` each bring the other."""
DENSE_THROUGHOUT = {"basic", "deep", "linear"}
"""With these, the data chooses no convolutions and no LSTM."""

PRESETS: dict[str, dict[str, Any]] = {
    DEFAULT: {},
    "basic": {"body": {"depth": 1}},
    "deep": {"body": {"depth": 3}},
    "linear": {
        "body": {"depth": 0, "image": "dense", "sequence": "dense"},
        "code": {"activation": "linear"},
        "loss": {"project": False},
    },
    "conv": {"body": {"image": "conv"}},
    "lstm": {"body": {"sequence": "lstm"}},
    "randnet": _body("randnet"),
    "stacked": {"pretraining": "stacked"},
    "rbm": {
        "body": {"activation": "sigmoid", "image": "dense", "sequence": "dense"},
        "pretraining": "rbm",
    },
    "sparse": _sparse("mean", "sigmoid"),
    "sparse-per-example": _sparse("per_example", "sigmoid"),
    "sparse-l1": _sparse("l1", "relu"),
    "winner-take-all": {"code": {"keep": 0.2}},
    "contractive": {"penalties": {"contraction": {}}},
    "higher-order": {"penalties": {"contraction": {"curvature": 10}}},
    "denoising": {"corruption": {"kind": "auto"}},
    "masking": {"corruption": {"kind": "masking"}},
    "salt-and-pepper": {"corruption": {"kind": "salt_and_pepper"}},
    "robust": {"loss": {"kind": "correntropy"}},
    "discriminative": {"loss": {"kind": "hinge"}},
    "variational": {"code": {"kind": "variational"}},
    "adversarial": _adversarial("gaussian"),
    "adversarial-mixture": _adversarial("mixture"),
    "adversarial-uniform": _adversarial("uniform"),
    "binary": {"code": {"kind": "binary"}, "penalties": {"nca": {}}},
    "hashing": {"code": {"kind": "binary"}, "penalties": {"neighbours": {}}},
    "relational": {"penalties": {"relations": {}}, "loss": {"project": False}},
    "distance": {"penalties": {"stress": {}}},
    "laplacian": {"penalties": {"laplacian": {}, "stress": {"sammon": True}}},
    "tree": _body("tree", depth=6, hidden=()),
    "gated": {**_body("gated"), "pretraining": "none"},
    "recursive": {**_body("recursive"), "pretraining": "none"},
    "unfolding": {**_body("recursive", unfolding=True), "pretraining": "none"},
    RATINGS: {**_body("dual", hidden=()), "pretraining": "none"},
    "pixelgan": {"body": {"kind": "pixel"}, **_adversarial("gaussian")},
    "symmetric": {"body": {"activation": "relu"}, "code": {"kind": "symmetric"}},
}
