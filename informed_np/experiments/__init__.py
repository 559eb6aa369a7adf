"""The experiments and studies that `informed-np experiment` runs, each with its data, recipes and report."""
