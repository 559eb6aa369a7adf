"""Types and pure mathematics."""

import lazy_loader

__getattr__ = lazy_loader.attach(__name__, ["masking"])[0]  # For `informed_np.masking`.
