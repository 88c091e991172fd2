"""Classifies handwritten digits from codes of four numbers: an autoencoder's, and PCA's."""

from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from diabolo.models.estimator import AutoencoderTransformer

pixels, digits = load_digits(return_X_y=True)
train, test, train_digits, test_digits = train_test_split(pixels / 16, digits, random_state=0)

accuracy = {}
for name, encoder in {"autoencoder": AutoencoderTransformer(4), "PCA": PCA(4)}.items():
    classifier = make_pipeline(encoder, KNeighborsClassifier()).fit(train, train_digits)
    accuracy[name] = classifier.score(test, test_digits)
    print(f"{name}: {accuracy[name]:.1%} of the test digits are right")
