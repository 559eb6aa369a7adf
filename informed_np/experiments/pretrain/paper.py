"""The figures of "Informed Pre-Training on Prior Knowledge", Tables 1 and 2: mean accuracy in percent."""

import pandas as pd

from informed_np.experiments.pretrain.recipes import ALEXNET, LENET

_SIGNS = {
    "default": (16.61, 65.01, 58.97, 94.82),
    "prototypes": (19.87, 69.81, 62.20, 95.07),
    "prototypes_augmented": (24.50, 75.96, 67.89, 95.53),
    "samples": (18.18, 65.38, 61.60, 94.89),
    "samples_augmented": (17.69, 64.16, 55.39, 95.07),
    "mean_prototypes": (17.45, 65.69, 58.47, 94.82),
    "imagenet": (28.50, 76.31, 62.25, 96.92),
    "imagenet_prototypes": (41.72, 85.48, 74.37, 97.27),
}
_MNIST = {
    "default": (73.00, 89.55, 97.25, 98.53),
    "prototypes": (72.51, 89.90, 97.26, 98.46),
    "prototypes_augmented": (77.57, 91.77, 97.16, 98.69),
    "samples": (73.38, 89.93, 97.16, 98.46),
    "samples_augmented": (75.43, 90.96, 97.08, 98.54),
    "mean_prototypes": (69.81, 89.53, 97.08, 98.42),
}
_USPS = {
    "default": (41.73, 53.01, 66.03, 71.85),
    "prototypes": (42.11, 55.06, 66.93, 72.68),
    "prototypes_augmented": (56.00, 65.56, 71.06, 76.39),
    "samples": (41.75, 52.45, 64.98, 72.54),
    "samples_augmented": (47.71, 58.56, 67.04, 73.61),
    "mean_prototypes": (39.70, 52.10, 64.76, 71.78),
}
_TABLES = {
    ("gtsrb", "test"): (_SIGNS, ALEXNET.sizes),
    ("mnist", "test"): (_MNIST, LENET.sizes),
    ("mnist", "usps"): (_USPS, LENET.sizes),
}
ACCURACY = pd.DataFrame(
    [
        (*where, model, size, value / 100)
        for where, (table, sizes) in _TABLES.items()
        for model, values in table.items()
        for size, value in zip(sizes, values, strict=True)
    ],
    columns=["data", "split", "model", "n_context", "value"],
)
