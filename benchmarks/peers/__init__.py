"""Other ways to do the five-curve workload, written apart from Shoal's kernels."""
