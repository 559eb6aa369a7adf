"""The data sets of the pre-training studies, each read in its publisher's layout."""
