"""Size limits for fitting and prediction. Anything past these is refused before work starts."""

from informed_np.core.errors import InputError

ROWS = 10_000_000
FILE_BYTES = 2_000_000_000
UNPACKED_BYTES = 500_000_000  # Of a gzip file. Unpacking is slow, and a small file must be refused quickly.
COLUMNS = 200_000
CELLS = 200_000_000
FILES = 20_000
MAGNITUDE = 1e100
FIELDS = 100
X_COLUMNS = 8
Y_COLUMNS = 16
INPUTS = 16
INPUT_LEVELS = 12
EVENTS = 2000  # Of one task.
STATEMENTS = 8  # Of one task. Every subset of them is weighed.
CONDITIONS = 24  # In all of a task's statements, or in one question.
DRAWS = 256, 65_536
GRID = 2048
KEPT_CURVES = 5_000_000  # Tasks times draws, under statements.
DRAWN_VALUES = 2**26  # Draws times outputs times the points of one grid.
KEPT_VALUES = 250_000_000  # Targets times outputs times draws, likewise.
CONTEXT = 10_000
DENSE_POINTS = 2048  # Points of one task together, where the cost is quadratic or worse.
AUTOREGRESSIVE_TARGETS = 1024
SAMPLED_VALUES = 100_000_000
FEWEST_TASKS = 3  # For a network, and for the mixed model.
SIMULATIONS = 1000, 1_000_000
SIMULATED_FIELDS = 12
LONE_TASKS = 2000  # Of one query of the general model.
EDGE = 2.0  # Models take x on a scale on which training saw −EDGE to EDGE, in every column.
TEXT_TASKS = 100_000
TEXT_CHARACTERS = 1000  # A longer text is truncated, not refused.
TEXT_NUMBERS = 16
IMAGE_PIXELS = 80_000_000
IMAGE_BYTES = 500_000_000
IMAGES = 200_000
CLASSES = 1000
CLASS_TEXTS = 100_000


def check(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"Too many {what}: {count:,}, and the limit is {limit:,}.")
