# Poses with re-identification vectors from an embedding model. Position and appearance together
# usually beat either alone. For frames far apart in time, use "features: embeddings" instead.
tracking: true
candidates_method: local_queues # remember how a hidden animal looked
appearance_weight: 0.3 # from 0.15 for animals that look alike to 0.5 for distinct ones
# euclidean_scale: 5 # needed for single points: the pixels that an animal moves in a frame
