"""Records with named fields: JSON and TFRecord."""
