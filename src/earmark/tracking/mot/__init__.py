"""Online trackers with a Kalman motion model and a track life cycle."""
