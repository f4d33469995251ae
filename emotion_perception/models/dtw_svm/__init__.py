"""Kiforenko and Kraft (VISAPP 2016): DTW alignment, meta-features, and an SVM."""
