"""The whole-video tracker, which decides each link from both its past and its future."""
