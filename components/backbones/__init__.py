"""Pretrained encoders of pictures and texts. Only `loading` imports KerasHub, on first use."""
