"""The ten digits as graphs, drawn for this project by a language model. Nodes are (across, down) in a unit square."""

import itertools

Node = tuple[float, float]
Graph = tuple[list[Node], list[tuple[int, int]]]  # Nodes, and strokes between pairs of them.


def _graph(*pen_lines: str) -> Graph:
    """Each line of the pen lists its nodes in hundredths. Lines that pass through one point share that node."""
    paths = [[(int(pair[:2]) / 100, int(pair[2:]) / 100) for pair in line.split()] for line in pen_lines]
    nodes = list(dict.fromkeys(itertools.chain(*paths)))
    return nodes, [pair for path in paths for pair in itertools.pairwise(map(nodes.index, path))]


DIGITS = [
    _graph("5218 4023 3137 2755 3072 4181 5379 6568 7250 7132 6421 5218"),
    _graph("5318 5050 4782"),
    _graph("3131 3921 5218 6324 6537 5752 4366 2877 4575 6076 7577"),
    _graph("3224 4518 5920 6530 5941 4547 5950 6860 6572 5280 3880 2873"),
    _graph("3920 3237 2653 4355 6154 7452", "6518 6336 6154 5882"),
    _graph("7220 5621 4123 3747 5045 6350 6762 6174 4880 3679 2873"),
    _graph("6116 4824 3839 3356 3671 4779 6076 6864 6552 5450 4357 3671"),
    _graph("2725 4824 7023 6144 5363 4685"),
    _graph("5048 3838 3626 4718 6018 6727 6238 5048 3859 3372 4282 5582 6472 6159 5048"),
    _graph("6630 5922 4721 3628 3140 3850 5149 6342 6630", "6342 5863 5385"),
]
