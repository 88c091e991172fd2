"""What the steps of a run report, as they store it."""
