"""Autoencoders and classical methods, fitted and measured on the same rows."""
