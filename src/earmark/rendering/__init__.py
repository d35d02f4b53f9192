"""A video with its tracks drawn on it.

sleap-io's renderer needs an object for each pose, draws no names or headings, takes over twice as
long as decoding and encoding, and numbers an unevenly timed video's frames differently from the
models. So this draws with OpenCV, on the frames that `io.sources` gives the models.
"""
