"""One module for each kind of model: from frames, through its network, to detections."""
