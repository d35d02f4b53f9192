"""The pool tracker: a known number of animals, each with one permanent track."""
