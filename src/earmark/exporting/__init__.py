"""A tracked file in the formats that other programs read."""
