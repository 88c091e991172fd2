"""A model's results, back to files."""
