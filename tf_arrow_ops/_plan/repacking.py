"""Says when the way that data is stored holds the shuffle back."""

import numpy as np
from numpy.typing import NDArray

DEFAULT_BUFFER_BYTES = 256 << 20
_ENOUGH_BATCHES = 256  # As many places as uncompressed data is drawn from at once.


def advice(batch_bytes: NDArray[np.int64], divisible: NDArray[np.bool_]) -> str | None:
    """Takes each stored batch's decoded bytes, and whether a part of it can be read alone."""
    sizes = np.asarray(batch_bytes, np.float64)
    if np.all(divisible) or sizes.sum() <= DEFAULT_BUFFER_BYTES:
        return None
    typical = np.average(sizes, weights=sizes)
    at_once = max(int(DEFAULT_BUFFER_BYTES / typical), 1)
    if at_once >= _ENOUGH_BATCHES // 2:
        return None
    return (
        f"Row groups or compressed batches of about {typical / 2**20:.0f} MiB must be read whole, "
        f"so the default shuffle_buffer mixes only {at_once} at a time. If the rows are sorted, "
        "repack them without compression (python -m tf_arrow_ops pack), or raise shuffle_buffer "
        f"to {min(_ENOUGH_BATCHES * typical, sizes.sum()) / 2**20:.0f}MiB."
    )
