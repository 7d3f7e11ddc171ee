"""Measures what SPDM device authentication and bus encryption cost."""
