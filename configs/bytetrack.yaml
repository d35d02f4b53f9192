# ByteTrack, with the values that it has by default. Copy this file and change what you need:
#   earmark predict -i predictions.slp --config bytetrack.yaml
tracking: true
tracker: bytetrack
track_buffer: 30 # raise it if animals hide for longer than this many frames
min_hits: 2 # raise it if brief false detections get tracks
track_high_threshold: 0.5
track_low_threshold: 0.1
new_track_threshold: 0.6 # lower it if faint animals stay untracked
min_match_similarity: 0.2 # lower it if fast animals break into many tracks
