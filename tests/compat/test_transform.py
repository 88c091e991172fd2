import tensorflow as tf
import tensorflow_transform as tft

from diabolo.compat.transform import save_graph


def test_tf_transform_loads_the_saved_graph(tmp_path):
    save_graph(lambda raw: {"y": 2 * raw["x"]}, {"x": tf.TensorSpec([None])}, tmp_path)
    layer = tft.TFTransformOutput(str(tmp_path)).transform_features_layer()
    assert layer({"x": tf.constant([1.0, 3.0])})["y"].numpy().tolist() == [2, 6]
