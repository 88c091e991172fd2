import numpy as np
import tensorflow as tf

from diabolo.compat.tensorflow import session_callable


def test_a_callable_runs_the_graph_and_leaves_shapes_unchecked():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2])
        add_one = session_callable(session, [x.name], [(x + 1).name])
        [y] = add_one(np.float32([1, 2, 3]))
    assert y.tolist() == [2, 3, 4]
