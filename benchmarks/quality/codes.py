"""`encode`, `denoise` and `generate` through the whole pipeline, beside PCA."""

import statistics
import sys

import keras
import numpy as np
from scipy.special import logsumexp
from sklearn.datasets import load_breast_cancer

from diabolo import pipeline
from diabolo.models.likelihood import ImportanceSampler

from ..support.harness import ROOT, Row
from ..support.mnist import mnist_files, pixels

KDD = {"label": "column_41", "ignore": "column_42"}
TABLES = {
    "Adult": ("tables/adult.data.gz", {"label": "column_14"}),
    "air quality": ("tables/AirQualityUCI.csv", {"missing": "-200"}),
    "arrhythmia": ("tables/arrhythmia.data", {"label": "column_279"}),
    "bank marketing": ("tables/bank-additional.csv", {"label": "y"}),
    "mice proteins": ("tables/Data_Cortex_Nuclear.csv.gz", {"label": "class"}),
    "NSL-KDD": ("tables/KDDTrain+_20Percent.txt.gz", KDD),
    "penguins": ("tables/penguins-raw.csv", {"label": "Species"}),
    "ECG5000": ("sequences/ecg5000.csv.gz", {"label": "label"}),
}
VOWELS = {"sequence": "sequence_id", "order_by": "step", "label": "speaker"}
OTHERS = {
    "CIFAR-10, 500 images": ("images/cifar10", {}),
    "Japanese Vowels": ("sequences/japanese_vowels.csv.gz", VOWELS | {"split_column": "split"}),
    "Reuters R8": ("text/reuters_r8.jsonl.gz", {"label": "label", "split_column": "split"}),
}
SAMPLES, SAMPLED_IMAGES = 5000, 100


def beside_pca(name, source, scratch, goal="encode", **options):
    """The gate's own figures, which are from the test rows."""
    result = pipeline.run(source, goal=goal, workspace=scratch / name, **options)
    against, model = result.verdict.comparisons[0], result.model
    case = f"{goal}, {name}, {model.code_size} numbers, {model.epochs} epochs"
    return Row(case, result.verdict.measure, against.model_loss, {"PCA": against.rival_loss})


def on_mnist(data, scratch, **options):
    training, test = mnist_files(data)
    return beside_pca("MNIST", training, scratch, test=test, code_size=30, **options)


def encode_mnist(data, scratch):
    yield on_mnist(data, scratch)


def encode_mnist_long(data, scratch):
    yield on_mnist(data, scratch, config=ROOT / "examples/long_training.yaml")


def encode_tables(data, scratch):
    sources = {name: (data / path, roles) for name, (path, roles) in TABLES.items()}
    sources["breast cancer"] = (load_breast_cancer(as_frame=True).frame, {"label": "target"})
    shares = []
    for name, (source, roles) in sources.items():
        yield (row := beside_pca(name, source, scratch, **roles))
        shares.append(1 / row.ratio)
    for title, share in {"median": statistics.median(shares), "worst": max(shares)}.items():
        yield Row(f"encode, the {title} table", "share of PCA's error", share, {"PCA": 1})


def encode_other_kinds(data, scratch):
    for name, (path, roles) in OTHERS.items():
        yield beside_pca(name, data / path, scratch, **roles)


def denoise_mnist(data, scratch):
    yield on_mnist(data, scratch, goal="denoise")


def generate_mnist(data, scratch):
    """Each pixel is drawn once, as white with the probability of its brightness."""
    random = np.random.default_rng(0)
    greys = map(pixels, mnist_files(data))
    training, test = (np.uint8(255) * (random.random(x.shape) < x / 255) for x in greys)
    result = pipeline.run(training, test=test, goal="generate", workspace=scratch / "generate")
    (saved,) = scratch.glob("generate/**/autoencoder.keras")
    rows = random.permutation(test).reshape(len(test), -1).astype(np.float32) / 255
    nats = -likelihood(ImportanceSampler(keras.saving.load_model(saved)), rows)
    model = result.model
    case = f"generate, binarised MNIST, {model.code_size} numbers, {model.epochs} epochs"
    yield Row(case, "negative log-likelihood", nats, {"Burda et al.'s VAE, as published": 86.76})
    against = result.verdict.comparisons[0]
    yield Row(case, result.verdict.measure, against.model_loss, {"PCA": against.rival_loss})


def likelihood(importance, rows):
    """The variational bound on all rows, plus what 5,000 samples add to it on some.

    That gain varies a tenth as much from row to row as the likelihood does.
    """
    bound = importance.log_weights(rows, 1).mean()
    weights = importance.log_weights(rows[:SAMPLED_IMAGES], SAMPLES)
    gains = logsumexp(weights, axis=1) - np.log(SAMPLES) - weights.mean(axis=1)
    error = gains.std() / np.sqrt(len(gains))
    print(f"bound {bound:.2f}, gain {gains.mean():.2f} +- {error:.2f}", file=sys.stderr)
    return bound + gains.mean()


CASES = [
    encode_mnist,
    encode_mnist_long,
    encode_tables,
    encode_other_kinds,
    denoise_mnist,
    generate_mnist,
]
