"""The formats of the artifacts that pass between the components."""
