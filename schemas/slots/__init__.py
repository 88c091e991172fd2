"""The settings of an autoencoder's five slots, and the presets that fill them."""
