"""Tampers with the bus of a real guest, to show that the SPDM modes withstand it."""
