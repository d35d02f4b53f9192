"""The ways from files, or from sleap-io's `Labels`, to scores."""
