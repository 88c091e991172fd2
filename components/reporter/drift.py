"""How the training rows differ from those that the served version was trained on.

Each version keeps its rows' mean beside its units, so this needs none of the older artifacts.
"""

import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...schemas.dataset import Feature
from ...schemas.results.units import UNITS_FILE, Scaling, Units
from ...storage.versions import read_manifest
from ..artifacts import files
from ..features.layout import Layout
from .page import figure

MEAN_FILE = "assets.extra/mean.npy"

NOTABLE_SHIFT = 0.25
"""Of a number's centre, in spreads, or of the logarithm of its spread."""
NOTABLE_SHARE = 0.1
"""Of a category's rows, of a text's word weight, or of a pixel's range."""
MOST_NEW_VALUES = 3


class Drift(NamedTuple):
    size: float
    """From 1 upwards it is notable."""
    name: str
    change: str


class Profile(NamedTuple):
    layout: Layout
    mean: np.ndarray

    @classmethod
    def of(cls, folder: Path) -> "Profile":
        units = files.read_json(Units, str(folder / UNITS_FILE))
        mean = np.load(io.BytesIO(files.read_bytes(str(folder / MEAN_FILE))))
        return cls(Layout(read_manifest(folder).dataset, units), mean)

    def part(self, feature: Feature) -> np.ndarray:
        return self.mean[self.layout.spans[feature.tensor]]


def write_mean(mean: np.ndarray, folder: Path) -> None:
    buffer = io.BytesIO()
    np.save(buffer, mean)
    files.write_bytes(buffer.getbuffer(), str(folder / MEAN_FILE))


def drift(old: Profile, new: Profile) -> list[Drift]:
    """Of the features that both have, the greatest first."""
    found = list(_scaled(old.layout, new.layout))
    before = {(f.name, f.kind, f.shape): f for f in old.layout.dataset.features}
    for feature in new.layout.dataset.of_kind("category", "text", "image"):
        earlier = before.get((feature.name, feature.kind, feature.shape))
        if earlier and feature.kind == "image":
            change = float(np.sqrt(np.mean(np.square(new.part(feature) - old.part(earlier)))))
            words = f"the mean picture changed by {change:.1%} of the range"
            found.append(Drift(change / NOTABLE_SHARE, feature.name, words))
        elif earlier and not feature.ignored:
            found.append(_tokens(_shares(old, earlier), _shares(new, feature), feature))
    return sorted(found, reverse=True)


def scalings(layout: Layout) -> dict[str, list[tuple[float, float]]]:
    """By number, vector or sequence channel, the centre and spread of each of its values."""
    units, found = layout.units, defaultdict(list)
    named: list[tuple[list[str], Scaling]] = [([name for name, _ in layout.columns], units.numbers)]
    for sequence in layout.dataset.of_kind("sequence"):
        named.append(
            (list(sequence.channels or [sequence.name] * sequence.shape[1]), units.sequence)
        )
    for names, scaling in named:
        for name, center, spread in zip(names, scaling.center, scaling.spread, strict=False):
            found[name].append((center, spread))
    return found


def _scaled(old: Layout, new: Layout) -> Iterator[Drift]:
    before, dates = scalings(old), {f.name for f in new.dataset.features if f.date}
    for name, values in scalings(new).items():
        if name not in dates and len(before.get(name, ())) == len(values):
            pairs = zip(before[name], values, strict=True)
            yield max(_moved(name, *was, *now) for was, now in pairs)


def _moved(name: str, old_center: float, old_spread: float, center: float, spread: float) -> Drift:
    shift, stretch = (center - old_center) / old_spread, spread / old_spread
    words = (
        f"centre {figure(old_center)} to {figure(center)} ({shift:+.2f} spreads), "
        f"spread \N{MULTIPLICATION SIGN} {stretch:.2f}"
    )
    return Drift(max(abs(shift), abs(np.log(stretch))) / NOTABLE_SHIFT, name, words)


def _shares(profile: Profile, feature: Feature) -> dict[str | None, float]:
    weights = profile.part(feature)
    tokens = [*profile.layout.units.vocabularies[feature.tensor], None]
    return dict(zip(tokens, (weights / (weights.sum() or 1)).tolist(), strict=False))


def _tokens(old: dict[str | None, float], new: dict[str | None, float], feature: Feature) -> Drift:
    """By total variation distance."""
    moved = sum(abs(new.get(token, 0) - old.get(token, 0)) for token in old | new) / 2
    fresh = [token for token in new if token and token not in old][:MOST_NEW_VALUES]
    what = "word weight moved to other words" if feature.kind == "text" else "rows changed value"
    words = f"{moved:.1%} of the {what}" + f"; new: {', '.join(fresh)}" * bool(fresh)
    return Drift(moved / NOTABLE_SHARE, feature.name, words)
