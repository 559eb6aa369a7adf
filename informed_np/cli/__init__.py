"""Flags in, one call down, messages out."""
