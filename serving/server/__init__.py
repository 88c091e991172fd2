"""A stand-in for TF Serving. Only its configuration can be imported without TensorFlow."""
