"""Many inputs, one set of options: `earmark batch`."""
