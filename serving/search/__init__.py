"""Finding similar rows by their hashes."""
