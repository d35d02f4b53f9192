# Animals that move a good part of their length in a frame. Their poses no longer overlap, so
# compare by distance, and with the latest pose alone: older ones lag far behind.
#   earmark predict -i predictions.slp --config fast_animals.yaml
tracking: true
scoring_method: euclidean_dist
candidates_method: local_queues
tracking_window_size: 1
# If you have the video, these follow each animal's pixels as well.
# use_flow: true
# of_img_scale: 0.5
