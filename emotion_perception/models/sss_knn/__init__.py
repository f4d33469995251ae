"""Chanthaphan et al. (SIGMAP 2016): Structured Streaming Skeleton features, and k-NN."""
