"""Training a model, and exporting it with its transform."""
