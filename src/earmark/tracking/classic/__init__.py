"""The classic tracker: each detection joins the track whose recent detections it is most like."""
