import json
import zipfile

import pytest
from helpers import json_lines
from sample_files import rows

from dilbert_hf import DilbertError, read_reviews
from dilbert_hf.data.inputs import Input

TEXT = "Good battery life price"
WORDS = TEXT.split()
SPANS = [(5, 17), (18, 23)]
POLAR = ["positive", "negative"]


def columns(*tags, between=" "):
    return "".join(f"{word}{between}{tag}\n" for word, tag in zip(WORDS, tags, strict=True))


def xml(label, inner):
    return (
        f"<Reviews><sentence id='s'><text>{TEXT}</text><x>"
        + "".join(
            label.format(TEXT[a:b], a, b - inner, polarity)
            for (a, b), polarity in zip(SPANS, POLAR, strict=True)
        )
        + "</x></sentence></Reviews>"
    )


LABELED = {
    "bio.txt": (columns("O", "B-AS", "I-AS", "B-AS"), [None, None]),
    "bioes.conll": ("-DOCSTART- -X- O\n\n" + columns("O", "B-POS", "E-POS", "S-NEG"), POLAR),
    "io.conll": (columns("O", "part", "part", "cost", between="\t"), [None, None]),
    "lower.conll": (columns("O", "b-asp", "i-asp", "b-asp"), [None, None]),
    "suffix.txt": (columns("O", "ASP-B", "ASP-I", "ASP-B"), [None, None]),
    "chunks.conll": (columns("B-OP B-NP", "B-ASP I-NP", "I-ASP I-NP", "B-ASP I-NP"), [None, None]),
    "numbered.conll": ("1 Good O\n2 battery B\n3 life I\n4 price B", [None, None]),
    "extra.iob": (columns("JJ O", "NN B", "NN I", "NN B"), [None, None]),
    "a.atepc": (
        columns("O -100", "B-ASP Positive", "I-ASP Positive", "B-ASP -100")
        + "\n"
        + columns("O -100", "B-ASP -100", "I-ASP -100", "B-ASP Negative"),
        POLAR,
    ),
    "stars.txt": (f"{TEXT}***O B-POS I-POS B-NEG***JJ NN NN NN", POLAR),
    "pairs.txt": (f"{TEXT}####Good=O battery=B-POS life=I-POS price=B-NEG", POLAR),
    "aste.txt": (f"{TEXT}####[([1, 2], [0], 'POS'), ([3], [0], 'NEG')]", POLAR),
    "quads.txt": (
        f"{TEXT}####[['Battery  life', 'a', 'positive', 'Good'], ['NULL', 'a', 'neutral', 'x'], "
        "['price', 'b', 'negative', 'NULL']]",
        POLAR,
    ),
    "acos.tsv": (f"{TEXT}\t1,3 A#B 2 0,1\t-1,-1 A#B 1 -1,-1\t3,4 A#C 0 -1,-1", POLAR),
    "2014.xml": (xml("<aspectTerm term='{}' from='{}' to='{}' polarity='{}'/>", 0), POLAR),
    "2016.gold": (xml("<Opinion target='{}' from='{}' to='{}' polarity='{}'/>", 0), POLAR),
    "oats.xml": (
        xml("<Opinion target='{}' target_from='{}' target_to='{}' polarity='{}'/>", 1),
        POLAR,
    ),
    "doccano.jsonl": (
        json.dumps({"text": TEXT, "label": [[5, 17, "POS"], [18, 23, "NEG"]]}),
        POLAR,
    ),
    "tokens.jsonl": (json.dumps({"tokens": WORDS, "tags": ["O", "B", "I", "B"]}), [None, None]),
}


@pytest.mark.parametrize("name", LABELED)
def test_label_formats_and_their_trip_through_convert(dilbert, write, name):
    content, sentiments = LABELED[name]
    (review,) = read_reviews(path := write(name, content))
    assert review.text == TEXT
    assert [(a.span, a.sentiment) for a in review.aspects] == [*zip(SPANS, sentiments, strict=True)]
    assert list(read_reviews(write("again.jsonl", dilbert("convert", path).out))) == [review]


def test_a_run_of_t_tags_is_one_aspect_and_categories_are_kept(write):
    (review,) = read_reviews(write("a.txt", f"{TEXT}***O T-POS T-NEU O"))
    assert [aspect.term for aspect in review.aspects] == ["battery life"]
    (review,) = read_reviews(write("a.tsv", LABELED["acos.tsv"][0]))
    assert [aspect.category for aspect in review.aspects] == ["A#B", "A#C"]


def span_record(text, term, start, end):
    return json.dumps({"text": text, "aspects": [{"term": term, "start": start, "end": end}]})


def test_offsets_are_repaired_and_counted_where_one_reading_fits(dilbert, write):
    outcome = dilbert("convert", write("a.jsonl", span_record("😀 Nice pool", "pool", 8, 12)))
    assert json_lines(outcome.out)[0]["aspects"] == [{"term": "pool", "start": 7, "end": 11}]
    assert "1 spans had offsets" in outcome.err


def labels(source):
    """For each review, its aspects and its opinions."""
    return [
        (
            [(a.term, a.start, a.sentiment, a.category) for a in review.aspects],
            [(o.text, o.aspect, o.sentiment) for o in review.opinions or ()],
        )
        for review in read_reviews(source)
    ]


def test_aste_v1(write):
    one = "Great bread .####Great=O bread=T-POS .=O####Great=S bread=O .=O"
    two = "x####Good=O tea=T-POS bad=O pie=TT-NEG####Good=S tea=O bad=SS pie=O"
    assert labels(write("a.txt", f"{one}\n{two}")) == [
        ([("bread", 6, "positive", None)], [("Great", 0, "positive")]),
        (
            [("tea", 5, "positive", None), ("pie", 13, "negative", None)],
            [("Good", 0, "positive"), ("bad", 1, "negative")],
        ),
    ]


@pytest.mark.parametrize(
    "content",
    [f"Cold B-{name}\nsoup B-ASP" for name in ("OPN", "OT", "OP", "Opinion_Term")]
    + ["Cold O B-OPN\nsoup B-ASP O", "Cold B-OT O\nsoup O B-AT"],
)
def test_opinion_tags_are_not_aspects(write, content):
    assert labels(write("a.conll", content)) == [
        ([("soup", 5, None, None)], [("Cold", None, None)])
    ]


def test_a_tag_may_name_a_category_and_a_polarity(write):
    ((aspects, _),) = labels(write("a.conll", "soup B-ASP-NEG\ntea B-drinks_positive"))
    assert aspects == [("soup", 0, "negative", None), ("tea", 5, "positive", "drinks")]


SOUP = "The soup was cold"
TERM = {"start": 4, "end": 8, "text": "soup", "labels": ["Negative"]}
JUDGEMENT = {"start": 13, "end": 17, "text": "cold", "labels": ["Opinion"]}
NEGATIVE_SOUP = [("soup", 4, "negative", None)]


@pytest.mark.parametrize("control", ["label", "ner"])
def test_label_studio_json_min(write, control):
    tasks = [{"id": 1, "text": "Not seen"}, {"id": 2, "text": SOUP, control: [TERM, JUDGEMENT]}]
    path = write("a.json", json.dumps(tasks))
    assert labels(path) == [([], []), (NEGATIVE_SOUP, [("cold", None, None)])]
    assert [review.id for review in Input(path).labeled("train")] == [2]
    cell = json.dumps([TERM]).replace('"', '""')
    table = write("a.csv", f'text,{control}\nNot seen,\n{SOUP},"{cell}"')
    assert labels(table) == [([], []), (NEGATIVE_SOUP, [])]


def test_label_studio_full_export(write):
    result = [
        {"id": "a", "type": "labels", "value": {**TERM, "labels": ["Food"]}},
        {"id": "a", "type": "choices", "value": {"start": 4, "end": 8, "choices": ["Negative"]}},
        {"id": "b", "type": "labels", "value": JUDGEMENT},
        {"type": "relation", "from_id": "b", "to_id": "a"},
        {"id": "c", "type": "choices", "value": {"choices": ["Positive"]}},
    ]
    cancelled = {"was_cancelled": True, "result": [{"value": JUDGEMENT}]}
    tasks = [
        {"id": 7, "data": {"text": SOUP}, "annotations": [{"result": result}, cancelled]},
        {"id": 8, "data": {"text": SOUP}, "annotations": [cancelled], "predictions": result},
    ]
    expected = ([("soup", 4, "negative", "Food")], [("cold", 0, "negative")])
    assert labels(path := write("a.json", json.dumps(tasks))) == [expected, ([], [])]
    assert [review.id for review in Input(path).labeled("train")] == [7]
    assert labels(write("one.json", json.dumps(tasks[0], indent=1))) == [expected]


POOL = "😍😍 The pool was warm"
POOLS = {
    "doccano": {"label": [[9, 13, "POS"]], "Comments": []},
    "doccano's entities": {"entities": [{"label": "POS", "start_offset": 9, "end_offset": 13}]},
    "triples in code points": {"label": [[7, 11, "POS"]]},
    "Label Studio": {"label": [{"start": 9, "end": 13, "text": "pool", "labels": ["POS"]}]},
    "Prodigy": {"spans": [{"start": 7, "end": 11, "label": "POS"}], "answer": "accept"},
}


@pytest.mark.parametrize("name", POOLS)
def test_offsets_after_emoji_plain_or_zipped(write, tmp_path, name):
    path = write("a.jsonl", json.dumps({"text": POOL, **POOLS[name]}))
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(path, "admin.jsonl")
    for source in (path, tmp_path / "export.zip"):
        assert labels(source) == [([("pool", 7, "positive", None)], [])]


def test_doccanos_relations_and_prodigys_rejections(write):
    entities = [
        {"id": 1, "label": "aspect", "start_offset": 4, "end_offset": 8},
        {"id": 2, "label": "opinion", "start_offset": 13, "end_offset": 17},
    ]
    relations = [{"from_id": 2, "to_id": 1, "type": "NEG"}]
    path = write(
        "a.jsonl", json.dumps({"text": SOUP, "entities": entities, "relations": relations})
    )
    assert labels(path) == [(NEGATIVE_SOUP, [("cold", 0, "negative")])]
    rejected = {"text": SOUP, "spans": [TERM], "answer": "reject"}
    assert labels(write("a.jsonl", json.dumps(rejected))) == [([], [])]


def test_a_span_that_does_not_match_its_own_text(write):
    path = write("a.jsonl", json.dumps({"text": SOUP, "label": [{**TERM, "start": 9, "end": 12}]}))
    with pytest.raises(DilbertError, match="line 1: the offsets 9:12 give 'was', not 'soup'"):
        labels(path)


UNREAD = {
    "a.txt": ("The $T$ was cold .\nsoup\n-1\n", "three-line"),
    "a.apc": ("The [B-ASP]soup[E-ASP] was cold $LABEL$ Negative", "PyABSA"),
    "a.ann": ("T1\tAspect 4 8\tsoup\n", "brat"),
    "a.tsv": ("#FORMAT=WebAnno TSV 3.3\n", "WebAnno"),
    "a.conllu": ("1\tsoup\tsoup\tNOUN\tNN\t_\t0\troot\t_\t_\n", "CoNLL-U"),
    "b.txt": ("[t]Fine\nlens[+2]##the lens is sharp .", "Hu and Liu"),
    "a.csv": (f"text,span,label,ordinal\n{SOUP},soup,negative,0", "SetFit"),
    "b.csv": (f"id,Sentence,Aspect Term,polarity,from,to\n1,{SOUP},soup,negative,4,8", "SemEval"),
    "a.json": (json.dumps([{"sentence": SOUP, "triples": []}]), "ASTE"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_another_known_format_is_refused_by_name(write, name):
    content, known = UNREAD[name]
    with pytest.raises(DilbertError, match=f"{name}.*this is .*{known}"):
        rows(write(name, content))


def test_the_text_of_such_a_table_can_still_be_had(write):
    assert list(Input(write("a.csv", UNREAD["a.csv"][0])).texts()) == [SOUP]
