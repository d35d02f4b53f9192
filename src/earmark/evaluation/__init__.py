"""Scores of tracked detections against true identities."""
