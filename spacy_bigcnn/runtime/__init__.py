"""Networks compiled with numba, for tagging on a CPU without torch."""
