"""From detections to track ids."""
