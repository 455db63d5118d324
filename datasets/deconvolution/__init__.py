"""Sparse deconvolution of traces: plain, and unrolled into networks."""
