# Poses that are all real, such as proofread ones: ignore their scores and track every one.
tracking: true
tracker: bytetrack
min_hits: 1
mot_param:
  score_mode: none
