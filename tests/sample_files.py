"""What the tests of the readers share."""

from dilbert_hf import read_reviews

ROWS = [("007", "Café “crème”, nice"), ("008", 'Two\nlines; a "quote"'), ("009", "None")]
CSV = 'id,text\n007,"Café “crème”, nice"\n008,"Two\nlines; a ""quote"""\n009,None\n'
OBJECTS = [{"id": identifier, "text": text} for identifier, text in ROWS]


def rows(source, **options):
    return [(review.id, review.text) for review in read_reviews(source, **options)]
