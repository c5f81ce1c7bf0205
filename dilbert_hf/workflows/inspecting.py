"""What a recipe would make of a text, worked out by the code that training uses."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np

from dilbert_hf.categories.assigning import Categorizer
from dilbert_hf.categories.preview import describe_landings
from dilbert_hf.categories.storing import is_encoder, vectors_for
from dilbert_hf.data.categories import Scheme
from dilbert_hf.data.corpus import sample_sentences
from dilbert_hf.data.inputs import Input
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.wrapper import IGNORED
from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.extractor import AspectExtractor, categorizer_of, tag_reviews
from dilbert_hf.lexicon.products import NameCorrections
from dilbert_hf.lexicon.terms import Lexicon, build_lexicon
from dilbert_hf.pretraining.masking import DataCollatorForCategoryMasking, tokenize_for_masking
from dilbert_hf.pretraining.proxy_labels import category_scores, choose_beta
from dilbert_hf.recipes.settings import CmlmSettings, CppSettings, Recipe
from dilbert_hf.similarity.table import CategorySimilarity
from dilbert_hf.text.languages import is_foreign
from dilbert_hf.text.words import sentences as split_sentences
from dilbert_hf.text.words import word_spans
from dilbert_hf.training.pipeline import gather_text
from dilbert_hf.training.run_folder import RunFolder
from dilbert_hf.training.stages.common import Domain
from dilbert_hf.training.stages.similarity import run_similarity
from dilbert_hf.workflows.categorizing import proposed_scheme

_DEAD_RATE, _SATURATED_RATE = 0.01, 0.9
_NEAREST_WORDS = 8
_TERMS = 30
_SENTENCES_TAGGED = 3000


@dataclass(frozen=True)
class Inspection:
    recipe: Recipe
    target: Input
    scheme: Scheme | None
    source_text: Input | None
    source_categories: Sequence[str]
    names: NameCorrections
    examples: int
    seed: int

    def lines(self) -> list[str]:
        """A stage that the recipe lacks is shown with the paper's settings."""
        # No file is still mapped when the folder goes, or Windows could not delete it.
        with TemporaryDirectory() as scratch, RunFolder.claim(scratch) as run:
            return list(self._describe(run))

    def _describe(self, run: RunFolder) -> Iterator[str]:
        recipe, seed = self.recipe, self.seed
        corpus = gather_text(run, self.target.name, self.target.texts())
        if is_foreign(corpus.languages()):
            yield "Likely terms are found by English words alone. Adapt, then give --tagger.\n"
        scheme = self.scheme or proposed_scheme(run, self.target.name, corpus, recipe)
        domains = [Domain(corpus, [*self.source_categories, *scheme.names])]
        if raw := self.source_text:
            domains.insert(0, Domain(gather_text(run, raw.name, raw.texts())))
        table = CategorySimilarity.load(run_similarity(run, domains, recipe.similarity))
        cpp, own_table = recipe.cpp or CppSettings(), table.select(scheme.names)
        sentences = list(sample_sentences(corpus, cpp.sentences, seed, run.data))
        beta = choose_beta(sentences, own_table, cpp.label_rate) if cpp.beta is None else cpp.beta
        rates = (category_scores(sentences, own_table) > beta).mean(axis=0)

        yield (
            f"Proxy-label rates in {len(sentences):,} sentences at beta {beta:.3f}, "
            "and nearest words"
        )
        width = max(map(len, scheme.names))
        for name, rate in zip(scheme.names, rates, strict=True):
            nearest = ", ".join(word for word, _ in table.nearest(name, _NEAREST_WORDS))
            yield f"  {name:{width}} {rate:4.0%}  {nearest}"

        cmlm = recipe.cmlm or CmlmSettings()
        yield "\nSample maskings"
        typical = [text for text in sentences if 8 <= len(text.split()) <= 40] or sentences
        order = np.random.default_rng(seed).permutation(len(typical))
        chosen = [typical[index] for index in order[: self.examples]]
        scoring = own_table if cmlm.scoring == "own" else table
        yield from _maskings(chosen, recipe.model, scoring, cmlm, seed)

        sample = list(sample_sentences(corpus, recipe.lexicon.target_sentences, seed, run.data))
        lexicon = build_lexicon(sample, own_table, corrections=self.names)
        likeliest = sorted(lexicon.terms, key=lambda term: -lexicon.terms[term])[:_TERMS]
        yield f"\nLikely terms, of {len(lexicon.terms):,} (the source's labels will thin them out)"
        yield f"  {', '.join(map(' '.join, likeliest)) or 'none found'}"
        yield "\nNames of the product itself (correct them with --product and --not-product)"
        yield f"  {', '.join(lexicon.product_names) or 'none found'}"
        if recipe.tags_target_text and is_encoder(encoder := recipe.similarity.vectors):
            vectors = vectors_for(scheme, sample, encoder)
            categorize = Categorizer(scheme, vectors, lexicon.product_names)
            yield "\nWhere the likely terms land, each in its sentence (--tagger shows a tagger's)"
            found = (categorize(_with_likely_terms(text, lexicon)) for text in sample)
            yield from describe_landings(found, scheme.names)
        yield from _warnings(scheme.names, rates)


def inspect_tagger(model: str, target: Input, scheme: Scheme | None, seed: int) -> Iterator[str]:
    """What extraction gives on a sample of the text's sentences."""
    texts = [sentence for text in target.texts() for sentence in split_sentences(text)]
    extractor = AspectExtractor.from_pretrained(model, categories=scheme)
    if not categorizer_of(extractor):
        raise DilbertError(f"{model}: has no categories of its own; give --categories")
    sample = random.Random(seed).sample(texts, min(len(texts), _SENTENCES_TAGGED))
    yield f"Where the mentions in {len(sample):,} of {len(texts):,} sentences land"
    found = tag_reviews(extractor, (Review(number, text) for number, text in enumerate(sample)))
    yield from describe_landings(found, extractor.categories)


def _with_likely_terms(text: str, lexicon: Lexicon) -> Review:
    spans = word_spans(text)
    ranges = lexicon.find([text[start:end].lower() for start, end in spans])
    places = [(spans[first][0], spans[stop - 1][1]) for first, stop in ranges]
    return Review("", text, tuple(Aspect(text[start:end], start, end) for start, end in places))


def _warnings(categories: Sequence[str], rates: Sequence[float]) -> Iterator[str]:
    for name, rate in zip(categories, rates, strict=True):
        if rate < _DEAD_RATE:
            yield f"\nWarning: {name!r} is dead: hardly a sentence is near it. Rename or drop it."
        elif rate > _SATURATED_RATE:
            yield f"\nWarning: {name!r} is on for nearly every sentence. Narrow it or raise beta."


def _maskings(
    texts: Sequence[str], model: str, table: CategorySimilarity, cmlm: CmlmSettings, seed: int
) -> Iterator[str]:
    tokenizer = load_tokenizer(model)
    collator = DataCollatorForCategoryMasking(tokenizer, cmlm.alpha, cmlm.strategy, seed)
    columns = tokenize_for_masking({"text": texts}, tokenizer, table, cmlm.max_length)
    for values in zip(*columns.values(), strict=True):
        row = dict(zip(columns, values, strict=True))
        is_target = collator([row])["labels"][0].numpy() != IGNORED
        ids = np.array(row["input_ids"])
        shown = tokenizer.decode(np.where(is_target, tokenizer.mask_token_id, ids)[1:-1].tolist())
        yield f"  {shown}\n    -> {tokenizer.decode(ids[is_target].tolist())}"
