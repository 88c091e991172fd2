"""What the autoencoder and the members of its slots share."""
