"""Temporary: the old names, until their users have moved to `body_baseline`."""

from types import SimpleNamespace

from ..contrib.dual import Dual
from ..contrib.gated import Gated
from ..contrib.recursive import Recursive

RIVALS = {
    name: SimpleNamespace(name=body.baseline.name, subject=body.baseline.predictor)
    for name, body in {"gated": Gated, "recursive": Recursive, "dual": Dual}.items()
}
