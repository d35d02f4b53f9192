"""Proofreading: the doubtful moments of a tracked file, a page to answer them on, and the fix."""
