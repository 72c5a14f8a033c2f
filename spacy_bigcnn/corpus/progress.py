"""Progress bars."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress[Item](items: Iterable[Item], doing: str, unit: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar on standard error once the work has taken two seconds; rarely, if that is a log."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(
        items, doing, total, leave=False, unit=f" {unit}", unit_scale=True, delay=2, mininterval=interval
    )
