"""Everything that decides what a run does, as data. Nothing here imports torch."""
