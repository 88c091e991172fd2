"""Maps digits to two numbers, and writes map.csv for any plotting tool."""

import pandas as pd
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from diabolo.models.estimator import AutoencoderTransformer

pixels, digits = load_digits(return_X_y=True)
encoders = {"autoencoder": AutoencoderTransformer(goal="visualize"), "PCA": PCA(2)}
maps = {name: encoder.fit_transform(pixels / 16) for name, encoder in encoders.items()}

trust = {name: trustworthiness(pixels, points) for name, points in maps.items()}
for name, value in trust.items():
    print(f"{name}: trustworthiness {value:.3f}, where 1 means no false neighbours")

points = pd.DataFrame(maps["autoencoder"], columns=["x", "y"])
points.assign(digit=digits).to_csv("map.csv", index=False)
