"""Stores pictures of 64 pixels in six bytes each, by rounding each number of a code to a byte."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from diabolo.models.estimator import AutoencoderTransformer

train, test = train_test_split(load_digits().data / 16, random_state=0)
encoders = {"autoencoder": AutoencoderTransformer(6, image_shape=(8, 8, 1)), "PCA": PCA(6)}

decibels = {}
for name, encoder in encoders.items():
    codec = make_pipeline(encoder, MinMaxScaler((0, 255), clip=True)).fit(train)
    stored = codec.transform(test).round().astype(np.uint8)
    restored = codec.inverse_transform(stored.astype(np.float32)).clip(0, 1)
    decibels[name] = -10 * np.log10(np.mean(np.square(restored - test)))
    print(f"{name}: {stored[0].nbytes} bytes a picture, PSNR {decibels[name]:.1f} dB")
