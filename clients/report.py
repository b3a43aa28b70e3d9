"""Runs a job on Vulkan, compares its result with a reference, and prints a line about it."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
WARM_RUNS = 5


def cpu_milliseconds(job: Callable[[], object]) -> float:
    """The time that all threads of this process spend on `job`."""
    start = time.process_time()
    job()
    return (time.process_time() - start) * 1000


def relative_error(got: Array, want: Array) -> float:
    """The largest difference over the largest magnitude. A NaN stays one, and fails any bound."""
    return float(np.abs(got.astype(float) - want).max() / np.abs(want).max())


def check(name: str, job: Callable[[], Array], want: Array, tolerance: float) -> bool:
    """Whether `job` gives `want`. Its first run includes compiling its shaders."""
    first = cpu_milliseconds(job)
    warm = min(cpu_milliseconds(job) for _ in range(WARM_RUNS))
    error = relative_error(job(), want)
    passed = error <= tolerance
    verdict = "PASS" if passed else "FAIL"
    print(f"{verdict} {name}: error {error:.1e}, CPU {first:.1f} ms first and {warm:.1f} ms warm")
    return passed
