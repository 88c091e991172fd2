"""How the training rows were distributed. New rows are compared with this to detect drift."""

from ..base import Schema


class ColumnDistribution(Schema):
    """One column's histogram. `readers.bins` defines the bins."""

    name: str
    shares: tuple[float, ...]
    """The share of the cells in each bin. The last bin holds the missing cells."""
    edges: tuple[float, ...] = ()
    """For a column of numbers, the quantiles that separate its bins."""
    slack: float = 0
    """A cell this near to an edge counts as equal to it."""
    values: tuple[str, ...] = ()
    """For a category, the values that the model knows, the commonest first."""
    digests: tuple[int, ...] = ()
    """Replace `values` in the manifest that a server hands out."""
    watched: bool = True
    """False for a date or an ignored input, which may drift without harm."""


class ReferenceDistribution(Schema):
    """Each column's histogram: first the columns of numbers, and then those of strings."""

    rows: int = 0
    """How many rows the shares were counted on."""
    columns: tuple[ColumnDistribution, ...] = ()
