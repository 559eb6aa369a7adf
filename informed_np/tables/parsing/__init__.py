"""Cells to numbers, durations, dates and categories."""
