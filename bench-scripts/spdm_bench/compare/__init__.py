"""Judges one run against another, from their manifests and samples alone."""
