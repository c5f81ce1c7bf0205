"""What makes an encoder family faster to train. A family that is not here takes the stock path."""

import re
from dataclasses import dataclass

LAYER_NUMBER = re.compile(r"(?:(?<=\.layer\.)|(?<=\.layers\.))\d+")  # in a weight's name


@dataclass(frozen=True)
class Family:
    # The masked LM's submodules from a hidden state to vocabulary logits, in order.
    vocabulary_head: tuple[str, ...]
    # The encoder's list of layers, if each has an `attention` past which positions no longer mix.
    layers: str | None = None


_ROBERTA = Family(("lm_head",), "encoder.layer")

FAMILIES = {
    "bert": Family(("cls",), "encoder.layer"),
    "distilbert": Family(("vocab_transform", "activation", "vocab_layer_norm", "vocab_projector")),
    "modernbert": Family(("head", "decoder")),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}
