"""Compiled kernels on plain arrays: boxes, poses, neighbours and assignment."""
