"""Beam's options for a job on this machine."""

LOCAL_RUNNER = "--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"
"""The plain DirectRunner downloads a binary in newer versions of Beam."""
