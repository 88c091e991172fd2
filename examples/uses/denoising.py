"""Takes Gaussian noise out of digits, with a model that was trained to, and with PCA."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split

from diabolo.models.estimator import AutoencoderTransformer

train, test = train_test_split(load_digits().data / 16, random_state=0)
noisy = test + np.random.default_rng(0).normal(0, 0.3, test.shape)
denoiser = AutoencoderTransformer(16, goal="denoise", image_shape=(8, 8, 1))

cleaned = {"noisy": noisy}
for name, encoder in {"autoencoder": denoiser, "PCA": PCA(16)}.items():
    cleaned[name] = encoder.fit(train).inverse_transform(encoder.transform(noisy))

errors = {name: np.square(rows - test).sum(axis=1).mean() for name, rows in cleaned.items()}
for name, error in errors.items():
    print(f"{name}: squared error {error:.2f} against the clean digits")
