# A closed tank, filmed at 60 frames a second. Fish merge in the detector, hide, and are reflected.
tracking: true
tracker: pool
max_tracks: 5 # the number of fish: set yours
calibration_frames: 600 # 10 seconds
# If reflections last over 3 seconds, set confirm_frames above the longest.
