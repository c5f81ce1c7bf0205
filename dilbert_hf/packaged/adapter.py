"""A trained model as a PEFT adapter of a few megabytes, and back."""

import hashlib
import json
import shutil
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from transformers import (
    AutoModel,
    AutoModelForTokenClassification,
    PreTrainedConfig,
    PreTrainedModel,
)

from dilbert_hf.encoders.files import hub_commit
from dilbert_hf.encoders.loading import load_config, load_tokenizer, load_weights, quietly
from dilbert_hf.errors import CannotSave, DilbertError
from dilbert_hf.hub.card import write_card
from dilbert_hf.hub.record import FILE_NAME as RECORD_NAME
from dilbert_hf.hub.record import lineage
from dilbert_hf.tagging.config import TaggerConfig
from dilbert_hf.tagging.outputs import HEADS_FILE
from dilbert_hf.writing import drafting

_ABOUT = "about.json"  # beside a config.json, transformers would take the folder for a model


def pack(model: Path, encoder: str, rank: int, reading: TaggerConfig | None, output: Path) -> None:
    """Each matrix keeps the `rank` largest directions of its change. Small modules stay whole.

    Only a tagger has a `reading`.
    """
    config = load_config(str(model))
    if reading:
        config.dilbert = reading.to_dict()
    trained = _loaded(str(model), None, config)
    base = _loaded(encoder, None, trained.config)
    about = {"encoder": _digest(base, encoder, None), "config": trained.config.to_diff_dict()}
    changed = {
        name: module
        for name, module in trained.named_modules()
        if hasattr(module, "weight") and not module.weight.equal(base.get_submodule(name).weight)
    }
    low_rank = [n for n, x in changed.items() if isinstance(x, torch.nn.Linear) and "layer" in n]
    whole = [name for name in changed if name not in low_rank]
    for name in whole:
        base.get_submodule(name).load_state_dict(changed[name].state_dict())
    lora = LoraConfig(
        r=rank, lora_alpha=rank, lora_bias=True, target_modules=low_rank, modules_to_save=whole
    )
    lora.revision = hub_commit(encoder)
    adapter = get_peft_model(base, lora)
    for name in low_rank:
        _approximate(base.get_submodule(name), changed[name], rank)
    with drafting(output) as draft:
        adapter.half().save_pretrained(str(draft), save_embedding_layers=False)
        (draft / "README.md").unlink()  # PEFT's blank card
        (draft / _ABOUT).write_text(json.dumps(about, indent=2) + "\n")
        _copy_the_rest(model, draft)
        shutil.copymode(draft / RECORD_NAME, draft / "adapter_model.safetensors")


def unpack(adapter: Path, output: Path) -> None:
    """`output` appears only when it is whole."""
    about, lora = (
        json.loads((adapter / _ABOUT).read_bytes()),
        LoraConfig.from_pretrained(str(adapter)),
    )
    encoder = str(lora.base_model_name_or_path)
    # The main branch comes first, since that is what a cache or a mirror has.
    for revision in (None, lora.revision):
        config = type(load_config(encoder, revision=revision)).from_dict(about["config"])
        base = _loaded(encoder, revision, config)
        if _digest(base, encoder, revision) == about["encoder"]:
            break
    else:
        advice = "delete it from the Hugging Face cache, so that it is downloaded again"
        raise DilbertError(f"{encoder}: is not the encoder that {adapter.name} needs; {advice}")
    model = PeftModel.from_pretrained(base, adapter, torch_device="cpu").merge_and_unload()
    with drafting(output) as draft, quietly():
        try:
            model.save_pretrained(draft)
            load_tokenizer(encoder, revision=revision).save_pretrained(draft)
        except Exception as error:  # on a full disk, tokenizers raises no narrower class
            raise CannotSave(output, error) from error
        _copy_the_rest(adapter, draft)
        shutil.copymode(draft / RECORD_NAME, draft / "model.safetensors")
        write_card(lineage(str(draft)), draft)


def _copy_the_rest(source: Path, folder: Path) -> None:
    for path in filter(Path.exists, (source / HEADS_FILE, source / RECORD_NAME)):
        shutil.copyfile(path, folder / path.name)


def _loaded(name: str, revision: str | None, config: PreTrainedConfig) -> PreTrainedModel:
    kind = AutoModelForTokenClassification if hasattr(config, "dilbert") else AutoModel
    return load_weights(kind, name, revision=revision, config=config)[0]


def _digest(model: PreTrainedModel, name: str, revision: str | None) -> str:
    """Of the weights and the vocabulary themselves, whichever files they came in."""
    vocabulary = load_tokenizer(name, revision=revision).get_vocab()
    digest = hashlib.sha256(json.dumps(vocabulary, sort_keys=True).encode())
    for _, weights in sorted(model.base_model.named_parameters()):
        digest.update(weights.detach().contiguous().numpy().data)
    return digest.hexdigest()


@torch.no_grad()
def _approximate(layer: LoraLayer, wanted: torch.nn.Module, rank: int) -> None:
    base, down, up = layer.get_base_layer(), layer.lora_A["default"], layer.lora_B["default"]
    left, sizes, right = torch.linalg.svd(wanted.weight - base.weight, full_matrices=False)
    down.weight.copy_(sizes[:rank, None].sqrt() * right[:rank])
    up.weight.copy_(sizes[:rank].sqrt() * left[:, :rank])
    up.bias.copy_(wanted.bias - base.bias)
