"""The TFX components. This file imports none, so that Beam workers load only what they run."""
