"""A range of x as evenly spaced targets."""

import math


def in_round_steps(low: float, high: float, least: int) -> list[float]:
    """From `low` in steps of 1, 2 or 5 times a power of ten, and then `high`: `least` to 2.5 times as many steps."""
    power = 10.0 ** math.floor(math.log10(min(high - low, 1e300) / least))
    step = max(size * power for size in (1, 2, 5) if size * power <= (high - low) / least * (1 + 1e-9))
    count = math.ceil(min((high - low) / step, 2.5 * least + 1) - 1e-9)
    return [*(float(f"{low + index * step:.12g}") for index in range(count)), high]
