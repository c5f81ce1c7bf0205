"""`from_pretrained`, but a model that cannot work is refused instead of being left random."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import (
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedTokenizerBase,
)
from transformers.utils import logging as transformers_logging

from dilbert_hf.encoders.files import NO_SUCH_MODEL
from dilbert_hf.errors import DilbertError


def load_config(name: str, **hub_options: Any) -> PreTrainedConfig:
    with _loading(name):
        return AutoConfig.from_pretrained(name, trust_remote_code=False, **hub_options)


def load_trainable_config(name: str) -> PreTrainedConfig:
    config = load_config(name)
    is_decoder = getattr(config, "is_decoder", False) or config.is_encoder_decoder
    if is_decoder or type(config) not in MODEL_FOR_MASKED_LM_MAPPING:
        raise DilbertError(
            f"{name}: cannot train this {config.model_type!r} model; use an encoder, such as BERT"
        )
    return config


def load_tokenizer(name: str, **hub_options: Any) -> PreTrainedTokenizerBase:
    """A fast tokenizer whose `model_max_length` is one that the model can really take."""
    config = load_config(name, **hub_options)
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **hub_options)
    if not tokenizer.is_fast:
        raise DilbertError(f"{name}: needs a fast tokenizer, which gives character offsets")
    # Without tokenizer files, transformers builds a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise DilbertError(f"{name}: has no tokenizer files")
    positions = getattr(config, "max_position_embeddings", None)
    if positions and tokenizer.model_max_length > positions:
        tokenizer.model_max_length = positions - 2  # some families count positions from 2
    return tokenizer


def load_weights(model_class: Any, name: str, **options: Any) -> tuple[Any, set[str]]:
    """The model, in float32 unless told otherwise, and the names of head weights that are new."""
    with _loading(name):
        model, report = model_class.from_pretrained(
            name, output_loading_info=True, **{"dtype": "float32", **options}
        )
    return model, new_head_weights(model, report, name)


def new_head_weights(model: Any, report: dict[str, Any], name: str) -> set[str]:
    """What a loading report says the checkpoint did not supply. Raises if that is the encoder."""
    new = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    prefix = "" if model.base_model is model else f"{model.base_model_prefix}."
    if random := sorted(key for key in new if key.startswith(prefix) and "pooler" not in key):
        raise DilbertError(
            f"{name}: has no weights for {len(random)} parts of a {type(model).__name__} encoder "
            f"(such as {random[0]}), which would be random"
        )
    return new


@contextmanager
def quietly() -> Iterator[None]:
    """transformers reports each head that is added or dropped, which we check ourselves."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    earlier_hook = transformers_logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **{**options, "disable": True})
    )
    try:
        yield
    finally:
        transformers_logging.set_tqdm_hook(earlier_hook)
        transformers_logging.set_verbosity(verbosity)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except DilbertError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        if Path(name, "config.json").is_file():
            cause = str(error).partition("\n")[0]
        elif Path(name, "model", "config.json").is_file():
            cause = f"this is a run folder; its tagger is {Path(name, 'model')}"
        elif Path(name).exists():
            cause = "it is not a folder with a config.json"
        else:
            cause = NO_SUCH_MODEL
        raise DilbertError(f"{name}: cannot load the model: {cause}") from error
