"""Which category a mention belongs to, and which categories a text suggests."""
