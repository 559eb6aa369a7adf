"""Learn from a few points plus what an expert knows.

Names are imported on first use, so that `import informed_np` and `informed-np --help` are quick.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
