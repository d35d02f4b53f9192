"""Everything that opens a labels file or a video."""
