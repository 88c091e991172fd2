"""Figures 10, 11 and 13 to 17 of Charte et al. (2018), "A practical tutorial on autoencoders for
nonlinear feature fusion", with diabolo's models.

    python examples/case_study.py MNIST_FOLDER OUTPUT_FOLDER

Each model's results are kept in OUTPUT_FOLDER as it finishes, so a stopped run goes on from there.
MNIST is by Y. LeCun, C. Cortes and C. J. C. Burges. The breast-cancer data is by W. H. Wolberg,
W. N. Street and O. L. Mangasarian.
"""

import argparse
import gzip
import math
from pathlib import Path

import numpy as np
import pygal
from PIL import Image, ImageDraw
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import minmax_scale

from diabolo.models import train
from diabolo.models.baselines import fit_pca
from diabolo.models.estimator import AutoencoderTransformer
from diabolo.models.measures import squared_errors
from diabolo.models.rows import Rows
from diabolo.schemas.blocks import Block
from diabolo.schemas.model_options import ModelOptions

SIDE, SHOWN, CODE_SIZE = 28, 10, 36
PIXELS = [Block(name="x", kind="image", shape=(SIDE, SIDE, 1))]

BASIC = {
    "code_size": CODE_SIZE,
    "body": {"depth": 0, "image": "dense"},
    "code": {"activation": "tanh"},
    "loss": "cross_entropy",
    "pretraining": "none",
    "optimizer": "rmsprop",
    "learning_rate": 0.001,
    "schedule": "constant",
    "batch_size": 256,
}
DECAY = {"weight_decay": 0.01}
SPARSITY = {"sparsity": {"target": 0.15}}  # -0.7, on tanh's range from -1 to 1.
CHANGES = {
    "basic": {},
    "linear": {"code": {"activation": "linear"}, "loss": {"kind": "squared", "project": False}},
    "robust": {"loss": "correntropy"},
    **{f"{size} units": {"code_size": size} for size in (16, 81, 144)},
    "SGD": {"optimizer": "sgd", "learning_rate": 0.01},
    "AdaGrad": {"optimizer": "adagrad", "learning_rate": 0.01},
    "Adam": {"optimizer": "adam"},
    **{name: {"code": {"activation": name.lower()}} for name in ("sigmoid", "ReLU", "SELU")},
    "decay": {"penalties": DECAY},
    "sparse": {"penalties": SPARSITY},
    "contractive": {"penalties": {"contraction": {}}},
    "denoising, sparse": {"corruption": "masking", "penalties": SPARSITY},
    "robust, decay": {"loss": "correntropy", "penalties": DECAY},
}
OPTIMIZERS = ["SGD", "AdaGrad", "Adam", "basic"]
FIGURES = {
    10: ["PCA", "linear", "basic", "robust"],
    13: ["16 units", "basic", "81 units", "144 units"],
    15: OPTIMIZERS,
    16: ["sigmoid", "basic", "ReLU", "SELU"],
    17: ["basic", "decay", "sparse", "contractive", "denoising, sparse", "robust, decay"],
}
BASIC_IS = {13: "36 units", 14: "RMSProp", 15: "RMSProp", 16: "tanh"}
CHART = {
    "js": [],
    "width": 640,
    "height": 400,
    "no_prefix": True,
    "style": pygal.style.DefaultStyle(background="white", font_family="sans-serif"),
}


def read_images(folder, name):
    pixels = np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, SIDE * SIDE).astype(np.float32) / 255


def outcome(test, codes, rebuilt, history=()):
    return {
        "error": squared_errors(test, rebuilt).mean(),
        "mean_code": codes.mean(),
        "codes": codes[:SHOWN],
        "rebuilt": rebuilt[:SHOWN],
        "curve": np.array([(check["epoch"], check["validation"]) for check in history]),
    }


def fit_all(images, test, epochs, output):
    """A twelfth of the training images chooses each model's checkpoint."""
    training, validation = map(Rows.of, np.split(images, [len(images) * 11 // 12]))
    pca = fit_pca(training, 256)
    codes = pca.first(CODE_SIZE).encode(test)
    results = {"PCA": outcome(test, codes, pca.first(CODE_SIZE).decode(codes))}
    for name, changes in CHANGES.items():
        saved = output / f"{name}, {epochs} epochs.npz"
        if not saved.exists():
            options = ModelOptions(**BASIC | changes, epochs=epochs)
            model, _, history = train(options, PIXELS, training, validation, pca)
            codes, rebuilt = np.asarray(model.encode(test)), np.asarray(model.reconstruct(test))
            np.savez(saved, **outcome(test, codes, rebuilt, history))
        results[name] = dict(np.load(saved))
    return results


def strip(rows):
    """Each row as a square picture, side by side."""
    side = math.isqrt(rows.shape[1])
    levels = (rows.clip(0, 1) * 255).astype(np.uint8).reshape(-1, side, side)
    squares = [np.array(Image.fromarray(s).resize((SIDE, SIDE), Image.NEAREST)) for s in levels]
    return Image.fromarray(np.hstack([np.pad(s, 1, constant_values=255) for s in squares]))


def title(name, figure):
    return BASIC_IS.get(figure, name) if name == "basic" else name


def draw_digits(figure, names, results, test, path):
    """A line for each model: its codes on the left, with 0 as grey, and its digits on the right."""
    line, margin = SIDE + 2, 110
    sheet = Image.new("L", (margin + (2 * SHOWN + 1) * line, (len(names) + 1) * line), 255)
    pen, right = ImageDraw.Draw(sheet), margin + (SHOWN + 1) * line
    pen.text((2, 9), "original", 0)
    sheet.paste(strip(test[:SHOWN]), (right, 0))
    for row, name in enumerate(names, 1):
        pen.text((2, row * line + 9), title(name, figure), 0)
        codes = results[name]["codes"]
        sheet.paste(strip(0.5 + 0.5 * codes / max(np.abs(codes).max(), 1)), (margin, row * line))
        sheet.paste(strip(results[name]["rebuilt"]), (right, row * line))
    sheet.save(path, optimize=True)


def draw_learning(results, path):
    titles = {"x_title": "epoch", "y_title": "squared error on validation images"}
    chart = pygal.XY(show_dots=False, **titles, **CHART)
    for name in OPTIMIZERS:
        chart.add(title(name, 14), list(map(tuple, results[name]["curve"].round(2).tolist())))
    chart.render_to_file(path)


def draw_tumours(epochs, path):
    """Gives the accuracy of a straight line between the classes, which the model never saw."""
    tumours = load_breast_cancer()
    settings = {"penalties": DECAY, "pretraining": "none"}
    encoder = AutoencoderTransformer(2, model="basic", epochs=10 * epochs, options=settings)
    codes = encoder.fit_transform(minmax_scale(tumours.data))
    chart = pygal.XY(stroke=False, x_title="code_0", y_title="code_1", **CHART)
    for number, name in enumerate(tumours.target_names):
        points = codes[tumours.target == number].astype(float).round(2)
        chart.add(str(name), list(map(tuple, points.tolist())))
    chart.render_to_file(path)
    return cross_val_score(LogisticRegression(C=100), codes, tumours.target).mean()


def main(mnist, output, epochs=60):
    output.mkdir(parents=True, exist_ok=True)
    images = read_images(mnist, "train-images-idx3-ubyte.gz")
    test = read_images(mnist, "t10k-images-idx3-ubyte.gz")
    results = fit_all(images, test, epochs, output)
    for figure, names in FIGURES.items():
        draw_digits(figure, names, results, test, output / f"figure-{figure}.png")
    draw_learning(results, output / "figure-14.svg")
    accuracy = draw_tumours(epochs, output / "figure-11.svg")

    print(f"{'model':<18} {'error':>7} {'mean code':>10}")
    for name, result in results.items():
        print(f"{name:<18} {result['error']:7.2f} {result['mean_code']:10.2f}")
    print(f"A line through the map of the tumours is right for {accuracy:.1%} of them.")
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Reproduces the tutorial's case study.")
    parser.add_argument("mnist", type=Path, help="the folder of MNIST's gzipped IDX files")
    parser.add_argument("output", type=Path, help="the folder for the figures")
    parser.add_argument("--epochs", type=int, default=60)
    main(**vars(parser.parse_args()))
