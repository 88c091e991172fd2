"""Each built-in body's own settings, and what it cannot be combined with.

They lie apart from the networks in `models`, so that bad settings are refused before Keras loads.
"""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from .settings import BodySettings, Share, Slots

MAX_TREE_DEPTH = 12


class StackSettings(BodySettings):
    """Dense layers, with convolutions in front for images and an LSTM for sequences."""

    chooses_branches = True
    can_refine = True


class ProjectedSettings(BodySettings):
    """Dense layers on the leading principal components."""

    reads_whole_row = True

    @classmethod
    def is_default_for(cls, slots: Slots) -> bool:
        """A model that learns a neighbour graph needs no more of a row than the graph uses."""
        return "neighbours" in slots.penalties

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if slots.pretraining not in (None, "pca") or slots.loss.kind == "cross_entropy":
            yield (
                "body.kind=projected is dense layers on PCA's components, so it must start from "
                "PCA."
            )


class AdditiveSettings(BodySettings):
    """A linear encoder of bits, and a decoder that adds up one vector for each."""

    pull: Annotated[float, Field(ge=0)] | None = None
    """What it costs to overrule the encoder's bit. Less suits re-ranking, and more suits Hamming
    distances. By default it is the least with which the bits alone beat ITQ's."""

    purpose = "the additive body of the binary preset"
    reads_whole_row = True
    has_dense_layers = False
    initialises_itself = True

    @classmethod
    def is_default_for(cls, slots: Slots) -> bool:
        """Its search for the bits makes a decoder that keeps more neighbours than a deep one."""
        return "nca" in slots.penalties

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if slots.code.kind != "binary" or slots.loss.kind not in (None, "squared") or self.depth:
            yield (
                "body.kind=additive is one linear layer each way, which seeks the bits with the "
                "least squared error. It needs a binary code, that loss and no body.depth."
            )


class RandNetSettings(BodySettings):
    """An ensemble of sparsely connected networks."""

    members: Annotated[int, Field(ge=2, le=256)] = 8
    """The size of the ensemble."""
    density: Share = 0.6
    """The share of connections that each member keeps."""

    purpose = "the ensemble of the randnet preset"
    reads_whole_row = True
    needs_noise_to_detect = False
    max_default_width = 64

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if slots.code.kind != "plain" or slots.is_sparse:
            yield (
                "randnet's code is the mean of its members' codes, which would be neither sparse, "
                "binary nor shaped like a prior. Use it with a plain code."
            )
        if slots.pretraining not in (None, "pca"):
            yield "randnet's members share a code only because they all start from PCA."


class TreeSettings(BodySettings):
    """Soft decision trees. `depth` counts their levels of gates."""

    reads_whole_row = True
    has_dense_layers = False
    also_reads = ("depth",)

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if self.depth is not None and not 1 <= self.depth <= MAX_TREE_DEPTH:
            yield f"body.depth counts a tree's levels of gates. Set it from 1 to {MAX_TREE_DEPTH}."
        if slots.pretraining in ("stacked", "rbm"):
            yield "A tree has no layers to train one by one. Leave out that pretraining."


class GatedSettings(BodySettings):
    """A code of the relation between a row's halves. `units` counts its filters."""

    measure = "paired_error"
    reads_whole_row = True
    initialises_itself = True
    also_reads = ("units",)

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if slots.code.kind == "symmetric":
            yield (
                "A symmetric code must decode to a whole row, and a gated one holds only a "
                "relation."
            )


class RecursiveSettings(BodySettings):
    """One autoencoder that folds each next piece of a sequence into the code."""

    unfolding: bool = False
    """Learn to reconstruct all pieces from the last code."""

    purpose = "the recursive body, as in the unfolding preset"
    measure = "folded_error"
    reads_whole_row = True
    initialises_itself = True

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if not slots.has_linear_code:
            yield (
                "A recursive body needs a plain, linear code, since it folds it in again with each "
                "piece. Choose one of the two."
            )


class DualSettings(BodySettings):
    """For ratings: one autoencoder of the matrix's rows, and one of its columns."""

    measure = "rating_error"
    reads_whole_row = True
    has_dense_layers = False
    initialises_itself = True
    needs_noise_to_detect = False

    def conflicts(self, slots: Slots) -> Iterator[str]:
        if not slots.has_linear_code:
            yield (
                "A dual body needs a plain, linear code, since it multiplies its halves. Choose "
                "one of the two."
            )
        alters_rows = slots.is_corrupted or slots.penalties or slots.loss.kind == "hinge"
        if alters_rows or self.depth is not None:
            yield (
                "A rating is one value and two ids, which have no noise, slope or distance, and "
                "dual has its own layers and penalty. It combines only with robust."
            )
