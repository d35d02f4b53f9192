# Worms, larvae and fish. A thin box overlaps its last position badly after a sideways move,
# so compare centres instead.
tracking: true
tracker: bytetrack
scoring_method: euclidean_dist
