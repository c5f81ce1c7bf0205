"""The public jobs, each readable from top to bottom. The command line only calls these."""
