"""The Evaluator, which the docs call the gate: it decides whether a model may be pushed."""
