"""Identity linking: mending any tracker's tracks, with the whole video in view.

An *identity* is a track, as the array of its rows. Rows are in order of time, so a lower row is
never a later one. The constants are sleap-nn's.
"""
