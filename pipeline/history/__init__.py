"""A workspace's past runs: their lineage, rollback and cleaning. No TensorFlow."""
