"""Which split each row is in, so that no row can leak into another split."""
