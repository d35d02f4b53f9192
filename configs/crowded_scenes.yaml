# Many animals that touch and hide one another. Add --max_tracks N if you know their number.
tracking: true
candidates_method: local_queues # a track waits for its animal, however long it is hidden
oks_stddev: 0.1 # tolerant enough that a pose still resembles itself after a few hidden frames
