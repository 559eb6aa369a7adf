"""Options for a program that takes longer to compile than to run."""

import jaxlib

# On a CPU the older code generator compiles in a third of the time, and its code is as fast. Later releases lack it.
QUICK_TO_COMPILE = {"xla_cpu_use_fusion_emitters": False} if jaxlib.__version__.startswith("0.10.") else {}
