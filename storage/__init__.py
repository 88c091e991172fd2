"""Where things are kept: locations, the workspace, and a model's versions. No TensorFlow."""
