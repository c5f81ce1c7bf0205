"""Random encoders of each family, with real tokenizers trained on the packaged sample."""

from functools import partial

import torch
import transformers
from helpers import HOTEL_TEXTS

FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "modernbert"]
FAMILIES += ["mpnet"]  # the table of families lacks it
TOKENIZER_KINDS = ["bert", "roberta", "xlm-roberta"]  # WordPiece, byte-level BPE, SentencePiece

_TOKENIZERS = {
    "bert": "BertTokenizer",
    "distilbert": "DistilBertTokenizer",
    "roberta": "RobertaTokenizer",
    "xlm-roberta": "XLMRobertaTokenizer",
    "mpnet": "BertTokenizer",
    "modernbert": "RobertaTokenizer",
}
_ALPHABET = " ".join(map(chr, range(33, 127)))


def _trained(kind):
    texts = [*HOTEL_TEXTS, _ALPHABET, _ALPHABET.replace(" ", ""), "xq xz xj"]
    train = partial(kind().train_new_from_iterator, texts, 600, show_progress=False)
    if not issubclass(kind, transformers.BertTokenizer):
        return train()
    # WordPiece numbers these in a random order and breaks ties by it, so models would vary by run.
    letters = sorted(x for x in train().get_vocab() if x.startswith("##") and len(x) == 3)
    return kind(vocab=train(new_special_tokens=letters).get_vocab())


def save_tiny_model(family, folder, dropout=0.1, layers=1):
    tokenizer = _trained(getattr(transformers, _TOKENIZERS[family]))
    sizes = {"hidden_size": 32, "num_hidden_layers": layers, "num_attention_heads": 2}
    sizes |= {"hidden_dim": 64} if family == "distilbert" else {"intermediate_size": 64}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=66,
        pad_token_id=tokenizer.pad_token_id,
        **sizes,
    )
    for name, value in config.to_dict().items():
        if "dropout" in name and value:
            setattr(config, name, dropout)
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
