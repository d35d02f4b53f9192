# Two animals, from the first frame to the last. A third detection is kept, without a track.
tracking: true
max_tracks: 2
use_kalman: true # where they cross, each is expected to keep its course
tracking_window_size: 2
