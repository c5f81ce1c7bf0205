"""Which categories a clause is about and why, learnt from the text itself and a few names."""
