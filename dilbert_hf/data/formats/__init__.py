"""A small reader for each file format. `dilbert_hf.data.reading` chooses among them."""
