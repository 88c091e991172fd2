"""Parses the cells of a column: text, numbers, dates, vectors and images."""
