"""Experiments and studies: settings, then calls to the floors below."""
