"""The networks: an encoder of some family, then the decoder and the heads that all share."""
