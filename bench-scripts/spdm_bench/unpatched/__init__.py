"""Compares `baseline` with the same QEMU and kernel built without our patches."""
