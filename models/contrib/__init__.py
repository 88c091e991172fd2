"""Rare architectures, which use only the plugin interface in `models.api`."""
