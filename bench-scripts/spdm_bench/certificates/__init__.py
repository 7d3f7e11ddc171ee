"""Reads and judges the certificates and keys that users bring."""
