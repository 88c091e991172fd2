"""Finding the range and the decimals of each column of numbers, and keeping values to them."""

from typing import Any

import numpy as np
import tensorflow as tf

from ...schemas.results.domain import EXTREMES, MAX_DECIMALS, Domain


def domain_of(sample: np.ndarray, precision: np.ndarray) -> Domain:
    """Takes [rows, columns] with NaN for missing, and the relative precision of each column."""
    ordered = np.sort(sample, axis=0)  # NaN goes last.
    last = np.maximum(np.sum(~np.isnan(sample), axis=0) - 1, 0)
    outside = np.minimum(EXTREMES, last // 2)
    low, high = np.nan_to_num(np.take_along_axis(ordered, np.stack([outside, last - outside]), 0))

    def is_rounded(rows: np.ndarray, places: int, columns: np.ndarray) -> np.ndarray:
        cells = rows[:, columns]
        return ~(abs(cells.round(places) - cells) > precision[columns] * abs(cells)).any(axis=0)

    decimals = np.full(sample.shape[1], None)
    for places in range(MAX_DECIMALS + 1):
        columns = np.flatnonzero(np.equal(decimals, np.array(None)))
        # A few rows rule out most columns.
        columns = columns[is_rounded(sample[:20], places, columns)]
        decimals[columns[is_rounded(sample, places, columns)]] = places
    return Domain(low=low.tolist(), high=high.tolist(), decimals=decimals.tolist())


def within(values: Any, domain: Domain) -> Any:
    """The nearest values in the domain to float64 `values` [n, columns]."""
    values = tf.minimum(tf.maximum(values, np.array(domain.low)), np.array(domain.high))
    factors = 10.0 ** np.array([places or 0 for places in domain.decimals])
    is_rounded = [places is not None for places in domain.decimals]
    rounded = tf.round(values * factors) / factors
    # A small negative number rounds to minus zero, which would be written as "-0".
    rounded = tf.where(tf.equal(rounded, 0), np.float64(0), rounded)
    return tf.where(np.array(is_rounded, bool), rounded, values)
