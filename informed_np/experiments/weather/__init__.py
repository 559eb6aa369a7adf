"""A day's temperatures, from its extremes or a forecast."""
