"""Images, sequences and mixed rows, through the pipeline to their own signatures."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from diabolo import readers
from diabolo.serving.errors import ServingError
from diabolo.serving.saved_model import SavedModel


def pushed(run):
    model = SavedModel(run.workspace / "serving" / "model" / "1")
    batch = next(iter(readers.read(str(run.data), model.manifest.dataset)))
    return model, {name: values[:20] for name, values in batch.tensors.items()}


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


@pytest.mark.slow
def test_images_are_bytes_in_and_bytes_out(kind_runs):
    model, raw = pushed(kind_runs["image"])
    np.testing.assert_allclose(
        model.predict("transform", raw)["x"], raw["x"].reshape(20, -1) / 255, atol=1e-6
    )
    back = model.predict("reconstruct", raw)["x"]
    assert (back.shape, back.dtype) == ((20, 9, 11), np.uint8)
    assert np.corrcoef(back.ravel(), raw["x"].ravel())[0, 1] > 0.7

    files = {"x": np.array([png(pixels) for pixels in raw["x"]], object)}
    np.testing.assert_allclose(
        model.predict("encode_bytes", files)["code"],
        model.predict("encode", raw)["code"],
        atol=1e-5,
    )
    with pytest.raises(ServingError, match=r"\[rows, 9, 11\]"):
        model.predict("encode", {"x": raw["x"].transpose(0, 2, 1)})

    drawn = model.predict("sample", {"seed": np.array([5, 6, 5])})["x"]
    assert np.array_equal(drawn[0], drawn[2])
    assert not np.array_equal(drawn[0], drawn[1])


@pytest.mark.slow
def test_padding_changes_nothing_and_nothing_is_cut(kind_runs):
    model, raw = pushed(kind_runs["sequence"])
    code = model.predict("encode", raw)["code"]
    wide = np.pad(np.nan_to_num(raw["x"]), [(0, 0), (0, 30), (0, 0)], constant_values=7)
    np.testing.assert_allclose(model.predict("encode", raw | {"x": wide})["code"], code, atol=1e-5)
    with pytest.raises(ServingError, match="at most 12"):
        model.predict("encode", {"x": wide, "length": np.full(20, 13)})

    back = model.predict("decode", {"code": code, "length": raw["length"]})
    assert np.isfinite(back["x"]).all(axis=2).sum(axis=1).tolist() == raw["length"].tolist()
    assert np.nanmean(back["x"][..., 1]) == pytest.approx(50, abs=5)
    assert model.predict("future", raw)["x"].shape == (20, 2, 2)

    examples = [tf.train.Example() for _ in code]
    for example, steps, length in zip(examples, raw["x"], raw["length"], strict=True):
        example.features.feature["x"].float_list.value.extend(steps[:length].ravel())
    serialized = np.array([example.SerializeToString() for example in examples], object)
    answer = model.predict("serving_default", {"examples": serialized})
    np.testing.assert_allclose(answer["code"], code, atol=1e-5)


@pytest.mark.slow
def test_a_mixed_row_has_one_code(kind_runs):
    model, raw = pushed(kind_runs["mixed"])
    kinds = [feature.kind for feature in model.manifest.dataset.features]
    assert kinds == ["number", "category", "number", "text", "image"]
    code = model.predict("encode_bytes", raw)["code"]
    assert code.shape == (20, 3)

    enlarged = np.asarray(Image.open(io.BytesIO(raw["photo"][0])))[None]
    first = {name: values[:1] for name, values in raw.items()} | {"photo": enlarged}
    assert enlarged.shape == (1, 16, 20, 3)
    np.testing.assert_allclose(model.predict("encode", first)["code"], code[:1], atol=1e-4)

    raw["photo"][0], raw["note"][1] = b"", ""
    back = model.predict("reconstruct_bytes", raw)
    assert back["photo"].shape == (20, 12, 12, 3)
    assert np.isfinite(back["length"]).all()
    likeliest = [words.decode().split()[0] for words in back["note"][2:]]
    assert (
        np.mean([word in note for word, note in zip(likeliest, raw["note"][2:], strict=True)]) > 0.5
    )


@pytest.mark.slow
def test_a_change_in_a_constant_column_raises_the_score(kind_runs):
    model, raw = pushed(kind_runs["mixed"])
    usual = model.predict("score_bytes", raw)
    changed = model.predict("score_bytes", raw | {"volts": raw["volts"] * 2})
    assert np.isfinite(usual["feature_error"]).all()
    assert np.isfinite(changed["feature_error"]).all()
    assert (changed["score"] > usual["score"]).all()
