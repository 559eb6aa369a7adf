"""Functions of a whole curve, and curves that are drawn under conditions on them."""
