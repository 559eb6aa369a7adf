"""Informed pre-training: `pretrain`, prototypes and their augmentation."""

import lazy_loader

__getattr__ = lazy_loader.attach(__name__, ["prototypes"])[0]  # For `informed_np.prototypes`.
