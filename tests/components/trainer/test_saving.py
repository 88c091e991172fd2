import numpy as np
import tensorflow as tf

from diabolo.components.trainer.input_specs import spec
from diabolo.components.trainer.saving import save
from diabolo.serving.saved_model import SavedModel


def test_a_variable_that_no_layer_holds_is_saved_too(tmp_path):
    """As a plugin's may be."""
    gain = tf.Variable(3.0)
    encode = tf.function(lambda inputs: {"code": gain * inputs["x"]}, [spec("x", "float32")])
    save({"encode": encode}, tmp_path)
    x = np.array([1, 2], np.float32)
    with SavedModel(tmp_path) as loaded:
        assert loaded.predict("encode", {"x": x})["code"].tolist() == [3, 6]
    assert tf.saved_model.load(str(tmp_path)).encode({"x": x})["code"].numpy().tolist() == [3, 6]
