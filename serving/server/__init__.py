"""A stand-in for TF Serving. Only `settings` can be imported without TensorFlow."""
