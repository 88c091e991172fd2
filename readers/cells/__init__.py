"""What cells mean: text, numbers, dates, vectors and images. Whole columns at a time."""

from typing import Any

import pyarrow.compute

compute: Any = pyarrow.compute
"""Arrow makes these functions as it is imported, so a type checker cannot see them."""
