"""From model folders and frames to detections. The only package that imports torch."""
