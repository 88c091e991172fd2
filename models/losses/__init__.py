"""The loss slot: what the decoder's outputs mean, and what an error costs."""
