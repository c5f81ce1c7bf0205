"""The general tagger's own tags come back harder, and it is blended into what learns them."""

from types import SimpleNamespace

import numpy as np
import torch

from dilbert_hf.adaptation.self_training import from_own_tags
from dilbert_hf.data.written import from_marks
from dilbert_hf.lexicon.swapping import swap_terms
from dilbert_hf.lexicon.terms import Lexicon
from dilbert_hf.lexicon.usage import WordUsage
from dilbert_hf.recipes.settings import SelfTrainingSettings
from dilbert_hf.tagging.model import blended
from dilbert_hf.tagging.tags import BEGIN


def test_a_sentence_comes_back_masked_and_with_another_term(tokenizer):
    material = SimpleNamespace(
        tagged=[from_marks("The <bed> was [-1 dirty].", 1)],
        lexicon=Lexicon({("pool",): 1}, {"pool"}, [], WordUsage([])),
        tokenizer=tokenizer,
        tags_the_product=True,
        seed=0,
    )
    rows = from_own_tags(material, SelfTrainingSettings(sentences=50, noise=0.5)).unlabeled
    texts = [tokenizer.decode(row["input_ids"]).lower() for row in rows]
    masked, swapped = texts[:50], texts[50:]
    assert 10 < sum("bed" in text for text in masked) < 40
    assert all("dirty" in text for text in texts)
    assert len(swapped) == 50
    assert all("the pool was" in text for text in swapped)
    for row in rows:
        assert np.count_nonzero(row["columns"]["tags"] == BEGIN) == 1
        assert row["input_ids"][0] == tokenizer.cls_token_id


def test_blending_undoes_its_share_of_the_training():
    model = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.constant_(model.weight, 1)
    with blended(model, 0.25):
        torch.nn.init.constant_(model.weight, 5)
    assert model.weight.item() == 4


def test_a_term_that_names_the_product_is_no_aspect_for_a_set_that_skips_the_product():
    lexicon = Lexicon({("hotel",): 1}, {"hotel"}, ["hotel"], WordUsage([]))
    swapped = list(swap_terms([from_marks("The <bed> was [-1 dirty].", 1)], lexicon, 9, 0))
    assert {(review.text, review.aspects) for review in swapped} == {("The hotel was dirty.", ())}
