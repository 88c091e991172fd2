"""Backbones, visual inspection and near copies, each through the whole pipeline."""

import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageEnhance
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter
from sklearn.metrics import average_precision_score, roc_auc_score

from diabolo import pipeline, serving

from ..support.harness import Row
from .hashes import agreements, precision, ranks_of_matches

FALSE_PAIRS = 5


def trained(data, scratch, **options):
    result = pipeline.run(data, workspace=scratch / "workspace", **options)
    if not result.blessed:
        raise RuntimeError(f"The gate refused the model: {result.verdict.refusals}")
    return serving.load(scratch / "workspace")


def faulty_tiles(data, scratch):
    folder = data / "images/tiles"
    paths = sorted(folder.glob("future/*/*"))
    options = {"goal": "detect", "clean": True, "backbone": "timm/resnet18.a1_in1k"}
    with trained(folder / "past", scratch, **options) as model:
        files = {"x": np.array([path.read_bytes() for path in paths], object)}
        found = model.with_version(lambda version: version.predict("score", files))
    is_faulty = np.array([path.parent.name != "good" for path in paths])
    yield Row("tiles", "ROC-AUC", roc_auc_score(is_faulty, found["score"]), {}, True)
    yield Row("tiles, good", "share flagged", found["is_anomaly"][~is_faulty].mean(), {})
    yield Row("tiles, faulty", "share flagged", found["is_anomaly"][is_faulty].mean(), {}, True)
    masks = (folder / "masks" / f"{path.stem}.png" for path in paths)
    truth = [
        _shrunk(Image.open(m).convert("L") if m.exists() else Image.new("L", (1, 1))) for m in masks
    ]
    heat = [_shrunk(Image.fromarray(own)) for own in found["map"]]
    by_pixel = roc_auc_score(np.ravel(truth) > 127, np.ravel(heat))
    yield Row("tiles, by pixel", "ROC-AUC", by_pixel, {}, True)


def _shrunk(image):
    return np.asarray(image.resize((128, 128), Image.Resampling.BILINEAR))


def small_scratches(data, scratch):
    random = np.random.default_rng(0)
    good, new = np.split(np.stack([_washer(random, n >= 240) for n in range(280)]), [200])
    (scratch / "good").mkdir()
    for number, pixels in enumerate(good):
        Image.fromarray(pixels).save(scratch / f"good/{number}.png")
    with trained(scratch / "good", scratch, goal="detect", clean=True) as model:
        scores = model.score(new)["score"]
    by_pixel = (np.abs(new - good.mean(axis=0)) / good.std(axis=0)).max(axis=(1, 2))
    ours, theirs = (roc_auc_score(np.arange(80) >= 40, each) for each in (scores, by_pixel))
    yield Row("scratched washers", "ROC-AUC", ours, {"a z-score for each pixel": theirs}, True)


def _washer(random, is_scratched):
    """256 x 256 pixels of brushed metal. A scratch is 2 wide and 30 long."""
    radius = np.hypot(*(np.mgrid[:256, :256] - 128 + random.uniform(-3, 3, (2, 1, 1))))
    grain = gaussian_filter(random.normal(size=(256, 256)), (0.6, 8))
    metal = 150 + 5 * grain / grain.std() + random.normal(0, 5)
    pixels = np.where(abs(radius - 70) < 40, metal, 40) + random.normal(0, 2, (256, 256))
    mark = Image.new("L", (256, 256))
    if is_scratched:
        at = random.uniform(55, 85) * np.exp(6.28j * random.random()) + 128 + 128j
        along = 15 * np.exp(6.28j * random.random())
        ImageDraw.Draw(mark).line([(z.real, z.imag) for z in (at - along, at + along)], 60, 2)
    return (pixels - np.asarray(mark)).clip(0, 255).astype(np.uint8)


def like_photos(data, scratch):
    """Each photograph is a query against the others, and a match is of its kind."""
    paths = sorted(data.glob("images/photos/*/*"))
    options = {"goal": "hash", "bits": 64, "backbone": "facebook/dinov2-small"}
    with trained(data / "images/photos", scratch, **options) as model:
        hashes = model.hash({"image": list(map(str, paths))})
    kinds, others = np.array([path.parent.name for path in paths]), ~np.eye(len(paths), dtype=bool)
    near = np.random.default_rng(0).random(others.shape) - _differing(hashes, hashes)
    queries = zip(kinds, near, others, strict=True)
    mean = np.mean([average_precision_score(kinds[o] == kind, row[o]) for kind, row, o in queries])
    yield Row("photographs, 64 bits", "mAP", mean, {}, True)


def _differing(hashes, others):
    return np.unpackbits(hashes[:, None] ^ others, axis=2).sum(axis=2)


def _encoded(photo, form="PNG", **settings):
    photo.save(file := io.BytesIO(), form, **settings)
    return file.getvalue()


EDITS = {
    "JPEG": lambda photo: Image.open(io.BytesIO(_encoded(photo, "JPEG", quality=30))),
    "half size": lambda photo: photo.reduce(2),
    "crop": lambda photo: photo.crop((photo.width // 10, photo.height // 10, *photo.size)),
    "brighter": lambda photo: ImageEnhance.Brightness(photo).enhance(1.3),
    "grey": lambda photo: photo.convert("L"),
}


def edited_copies(data, scratch):
    """The share of copies within the widest radius that lets in five pairs of different ones."""
    photos = [Image.open(path).convert("RGB") for path in sorted(data.glob("images/photos/*/*"))]
    versions = [photos, *(list(map(edit, photos)) for edit in EDITS.values())]
    with trained(data / "images/photos", scratch, goal="hash", bits=64) as model:
        files = ({"image": [_encoded(p, compress_level=1) for p in each]} for each in versions)
        ours = _found(*map(model.hash, files))
    theirs = _found(*(np.stack(list(map(_phash, each))) for each in versions))
    for name, own, other in zip([*EDITS, "all"], ours, theirs, strict=True):
        yield Row(f"copies, {name}", "share found", own, {"pHash": other}, True)


def _phash(photo):
    """As the library `imagehash` has it."""
    low = dctn(np.asarray(photo.convert("L").resize((32, 32), Image.Resampling.LANCZOS)))[:8, :8]
    return np.packbits(low > np.median(low))


def _found(originals, *copies):
    apart = _differing(originals, originals)[np.triu_indices(len(originals), 1)]
    shares = [
        (_differing(originals, c).diagonal() < np.sort(apart)[FALSE_PAIRS]).mean() for c in copies
    ]
    return [*shares, np.mean(shares)]


def topics_by_backbone(data, scratch):
    stories = pd.read_json(data / "text/reuters_r8.jsonl.gz", lines=True)
    known, queries = (stories[stories.split == split] for split in ("train", "test"))
    options = {"match": "topics", "backbone": "sentence-transformers/all-MiniLM-L6-v2"}
    with trained(known[["text"]], scratch, goal="hash", bits=32, **options) as model:
        likeness = agreements(model.hash(known[["text"]]), model.hash(queries[["text"]]))
    ranks = ranks_of_matches(likeness, known.label.to_numpy(), queries.label)
    yield Row(
        "Reuters R8, 32 bits", "precision at 100", np.mean(list(map(precision, ranks))), {}, True
    )


CASES = [faulty_tiles, small_scratches, like_photos, edited_copies, topics_by_backbone]
