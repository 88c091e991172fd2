"""Training on several devices or workers."""
