"""The sets, the questions and the methods of `against_rivals.py`."""
