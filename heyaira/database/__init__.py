"""The database ENGINE: Django looks for its `base`."""
