"""A smaller tagger, cut out of a larger one and trained to give its outputs."""

import copy
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch.nn.functional import kl_div

from dilbert_hf.encoders.families import FAMILIES, LAYER_NUMBER
from dilbert_hf.encoders.wrapper import IGNORED, Wrapper
from dilbert_hf.tagging import outputs
from dilbert_hf.tagging.heads import Tagger
from dilbert_hf.tagging.loss import two_classes

_Tensors = Mapping[str, torch.Tensor]
WithStates = Callable[[torch.Tensor, torch.Tensor], tuple[torch.Tensor, torch.Tensor]]

_STATE_WEIGHT = 1.0


def cut_down(teacher: Tagger, layers: int, width: float, sample: _Tensors) -> Tagger:
    """A copy with so many of the layers, and the share `width` of their feed-forward units.

    `sample` is a batch of text, which shows the units that matter. A family whose layers are not
    in the table keeps all its units.
    """
    config, weights = copy.deepcopy(teacher.config), teacher.state_dict()
    depth = config.num_hidden_layers
    config.num_hidden_layers = min(layers, depth)
    kept = np.linspace(0, depth - 1, config.num_hidden_layers).round().astype(int).tolist()
    if getattr(config, "layer_types", None):  # a layer's kind goes by its place, as in ModernBERT
        kept, config.layer_types = [*range(len(kept))], config.layer_types[: len(kept)]
    if (family := FAMILIES.get(config.model_type)) and family.layers:
        config.intermediate_size = round(width * config.intermediate_size)
        for number in kept:
            layer = f"stock.{teacher.base_model_prefix}.{family.layers}.{number}"
            weights |= _narrowed(teacher, layer, config.intermediate_size, sample)

    student = Tagger(type(teacher.stock)(config), bool(teacher.heads))
    student.load_state_dict(
        {
            name: weights[LAYER_NUMBER.sub(lambda number: str(kept[int(number[0])]), name)]
            for name in student.state_dict()
        }
    )
    return student


@torch.no_grad()
def _narrowed(tagger: Tagger, layer: str, units: int, sample: _Tensors) -> _Tensors:
    """The weights of the units that vary a layer's output most. The others leave their mean."""
    seen: list[torch.Tensor] = []
    up, down = (f"{layer}.{part}.dense" for part in ("intermediate", "output"))
    with tagger.get_submodule(down).register_forward_pre_hook(lambda _, given: seen.extend(given)):
        tagger(**sample)
    values, weight = seen[0][sample["attention_mask"] == 1], tagger.get_parameter
    order = (values.std(dim=0) * weight(f"{down}.weight").norm(dim=0)).argsort(descending=True)
    kept, dropped = order[:units], order[units:]
    left_behind = weight(f"{down}.weight")[:, dropped] @ values[:, dropped].mean(dim=0)
    return {
        f"{up}.weight": weight(f"{up}.weight")[kept],
        f"{up}.bias": weight(f"{up}.bias")[kept],
        f"{down}.weight": weight(f"{down}.weight")[:, kept],
        f"{down}.bias": weight(f"{down}.bias") + left_behind,
    }


def _choices(values: torch.Tensor) -> list[torch.Tensor]:
    """The logarithms of each head's chances."""
    if values.shape[1] < outputs.WIDTH:
        return [values.log_softmax(1)]
    parts = outputs.TERMS, outputs.OPINIONS, outputs.CLAUSE_SENTIMENTS
    heads = [*(values[:, part] for part in parts), two_classes(values[:, outputs.OPENS_CLAUSE])]
    return [logits.log_softmax(1) for logits in heads]


class Imitation(Wrapper):
    """The student learns the teacher's chances for each word, and its last hidden states.

    The heads begin as the teacher's, so like states also give its links and other conventions.
    """

    def __init__(self, student: Tagger, teacher: WithStates) -> None:
        super().__init__(student)
        self._teacher = teacher  # as a function, it is neither trained nor saved

    def forward(
        self,
        labels: torch.Tensor,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        num_items_in_batch: torch.Tensor | None = None,
    ) -> dict[str, torch.Tensor]:
        is_word = labels != IGNORED

        def of_words(read: WithStates) -> list[torch.Tensor]:
            return [x[is_word].float() for x in read(input_ids, attention_mask)]

        with torch.no_grad():
            wanted, wanted_states = of_words(self._teacher)
        given, states = of_words(self.stock.with_states)
        distances = (states - wanted_states).square().sum(1) / wanted_states.square().sum(1)
        total = _STATE_WEIGHT * distances.sum()
        for now, then in zip(_choices(given), _choices(wanted), strict=True):
            total = total + kl_div(now, then, reduction="sum", log_target=True)
        return {
            "loss": total / (is_word.sum() if num_items_in_batch is None else num_items_in_batch)
        }
