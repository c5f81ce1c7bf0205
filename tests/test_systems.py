"""Full disks, other consoles, Windows' rules for files, and devices."""

import torch
from transformers import BertConfig, BertForTokenClassification


def test_a_model_too_large_for_onnx_is_refused_in_one_line(dilbert, tiny, tmp_path, monkeypatch):
    with torch.device("meta"):
        large = BertForTokenClassification(BertConfig(vocab_size=700_000))
    monkeypatch.setattr("dilbert_hf.extraction.export.load_tagger", lambda *_, **__: large)
    done = dilbert("export", tiny(), "--output", tmp_path / "onnx", status=1)
    assert "has 2.5 GB of weights" in done.err
    assert (len(done.err.splitlines()), list(tmp_path.iterdir())) == (1, [])
