"""Long tables, which have a row for each step: their order, their clock and their windows."""
