"""The code slot: what kind of numbers lie between the encoder and the decoder."""
