# One point for each animal. Add --max_tracks N if you know their number: it helps the most.
tracking: true
features: centroids
scoring_method: euclidean_dist
candidates_method: local_queues # a track waits for its animal
tracking_window_size: 1 # a mean over older points would lag behind it
