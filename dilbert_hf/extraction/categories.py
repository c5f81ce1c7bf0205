"""The model that gives a tagger's records their categories."""

import logging
from pathlib import Path
from typing import Any

from dilbert_hf.data.categories import Taxonomy, read_taxonomy
from dilbert_hf.former_categories.model import WordCategories
from dilbert_hf.recipes.catalog import DEFAULT_RECIPE
from dilbert_hf.recipes.overrides import choose_recipe
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.topics.encoder import Encoder, encoder_name
from dilbert_hf.topics.model import TopicModel

logger = logging.getLogger(__name__)

CategoryModel = TopicModel | WordCategories


def own_categories(tagger: str | Path, **hub_options: Any) -> CategoryModel | None:
    return TopicModel.within(tagger, **hub_options) or WordCategories.within(tagger, **hub_options)


def categories_for(
    tagger: str, config: TaggerConfig, taxonomy: Taxonomy | None, hub_options: dict[str, Any]
) -> CategoryModel | None:
    """The tagger's own, or one for the `taxonomy` that takes its place."""
    own = own_categories(tagger, **hub_options) if config.has_categories else None
    if config.has_categories and not (own or taxonomy):
        if not config.categories:
            logger.warning("%s: lacks its topic model, so gives no categories.", tagger)
            return None
        taxonomy = read_taxonomy(config.categories)
    if not taxonomy:
        return own
    if own and (edited := own.edited(taxonomy)):
        return edited
    logger.info("%s: the categories are not fitted to your text, as `analyze` would.", tagger)
    if isinstance(own, TopicModel):
        return TopicModel.untrained(taxonomy, own.encoder)
    recipe = choose_recipe(DEFAULT_RECIPE, languages=config.languages)
    return TopicModel.untrained(taxonomy, Encoder.named(encoder_name(recipe)))
