"""ONNX exports, and the GPU, against PyTorch on the CPU."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from helpers import HOTEL_TEXTS, HOTELS, json_lines, python
from onnxruntime import InferenceSession
from tiny_models import FAMILIES

from dilbert_hf import AspectExtractor, DilbertError, evaluate
from dilbert_hf.cli import main
from dilbert_hf.encoders.loading import load_tokenizer
from dilbert_hf.encoders.quantizing import quantize
from dilbert_hf.extraction.torch_backend import TorchBackend
from dilbert_hf.tagging.model import load_for_tagging
from dilbert_hf.tagging.tags import POLAR_TAGS, TAGS

TEXTS = [*HOTEL_TEXTS, "", "the [SEP] <pad> room " * 60]


@pytest.fixture(scope="module")
def export(default_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "onnx"
    assert main(["export", str(default_run / "model"), "--output", str(folder)]) == 0
    return folder


def decisions(records):
    keys = ("start", "end", "sentiment", "category")
    return {(r["id"], *map(aspect.get, keys)) for r in records for aspect in r["aspects"]}


def agreement(one, other):
    return len(decisions(one) & decisions(other)) / len(decisions(one) | decisions(other))


@pytest.mark.parametrize(("backend", "least"), [("onnx", 0.995), ("onnx-int8", 0.95)])
def test_an_export_finds_the_same_without_torch(default_run, export, dilbert, backend, least):
    command = ["extract", export, HOTELS, "--backend", backend]
    done = python("-X", "importtime", "-m", "dilbert_hf", *command)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"torch", "transformers", "fasttext", "onnxruntime"} == {"onnxruntime"}
    expected = json_lines(dilbert("extract", default_run / "model", HOTELS).out)
    assert len(decisions(expected)) > 30
    assert agreement(json_lines(done.stdout), expected) >= least
    assert evaluate(export, expected, backend=backend)["triplets"]["f1"] >= least - 0.05


@pytest.mark.parametrize("backend", ["torch", "onnx", "onnx-int8"])
def test_a_review_gives_the_same_alone_as_among_others(default_run, export, backend):
    model = default_run / "model" if backend == "torch" else export
    extractor = AspectExtractor.from_pretrained(model, backend=backend)
    alone = [extractor(text) | {"id": str(number)} for number, text in enumerate(TEXTS, 1)]
    assert agreement(alone, extractor(TEXTS)) == 1


@pytest.mark.parametrize("family", [family for family in FAMILIES if family != "bert"])
def test_every_family_exports(dilbert, tiny, tmp_path, family):
    torch.manual_seed(0)
    load_for_tagging(tiny(family), TAGS).save_pretrained(tmp_path / "model")
    load_tokenizer(tiny(family)).save_pretrained(tmp_path / "model")
    dilbert("export", tmp_path / "model", "--output", tmp_path / "onnx")
    exported = AspectExtractor.from_pretrained(tmp_path / "onnx", backend="onnx")(TEXTS)
    assert agreement(exported, AspectExtractor.from_pretrained(tmp_path / "model")(TEXTS)) > 0.99


def test_an_export_is_int8_where_it_says_so_and_holds_no_local_path(export):
    assert b"MatMulInteger" in (export / "model_int8.onnx").read_bytes()
    assert b"MatMulInteger" not in (export / "model.onnx").read_bytes()
    for path in filter(Path.is_file, export.rglob("*")):
        for local in (sys.prefix, export.parent.parent.name):
            assert local.encode() not in path.read_bytes(), path.name


def test_a_layer_with_outliers_is_left_in_float(dilbert, lexicon_run, tmp_path):
    dilbert("export", lexicon_run / "model", "--output", export := tmp_path / "usual")
    model = load_for_tagging(str(lexicon_run / "model"), POLAR_TAGS)
    # Like BERT-base at its [SEP]: a few pieces have a value far above all the others.
    layer = model.bert.encoder.layer[0]
    layer.intermediate.dense.weight.data[0] *= 1e4
    layer.intermediate.dense.bias.data[0] = -2e3
    layer.output.dense.weight.data[:, 0] = 0
    model.save_pretrained(copy := shutil.copytree(lexicon_run / "model", tmp_path / "model"))
    dilbert("export", copy, "--output", tmp_path / "onnx")
    usual, with_outliers = (
        [node.op_type for node in onnx.load(folder / "model_int8.onnx").graph.node]
        for folder in (export, tmp_path / "onnx")
    )
    assert with_outliers.count("MatMul") == usual.count("MatMul") + 1


def test_a_unit_with_large_values_costs_int8_neither_speed_nor_precision():
    random = np.random.default_rng(0)
    weights, inputs = (random.normal(size=(n, 64)).astype("f4") for n in (64, 200))
    inputs[::50, 0] = 100
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> g (float[n, 64] x) => (float[n, 64] y)'
        "{ plain = Tanh(x) a = MatMul(x, w) b = MatMul(plain, w) y = Add(a, b) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    quantize(model, [{"x": inputs}])
    assert "MatMul" not in [node.op_type for node in model.graph.node]
    (given,) = InferenceSession(model.SerializeToString()).run(None, {"x": inputs})
    wanted = (inputs + np.tanh(inputs)) @ weights
    assert np.median(np.abs(given - wanted)) < 0.08 * np.median(np.abs(wanted))
    assert np.abs(given - wanted).max() < 0.05 * np.abs(wanted).max()


def test_a_product_takes_in_its_bias_unless_its_bare_result_is_needed_too():
    random = np.random.default_rng(0)
    given = {"w": (64, 64), "bias": (64,), "x": (200, 64)}
    weights, bias, inputs = (random.normal(size=size).astype("f4") for size in given.values())
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> g (float[n, 64] x) => (float[n, 64] y)'
        "{ a = MatMul(x, w) b = Add(a, bias) c = MatMul(x, w) d = Add(c, bias) y = Sum(b, c, d) }"
    )
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, (weights, bias), given))
    quantize(model, [{"x": inputs}])
    assert [node.output for node in model.graph.node if node.op_type == "Add"] == [["d"]]
    (found,) = InferenceSession(model.SerializeToString()).run(None, {"x": inputs})
    assert (found - 3 * inputs @ weights).mean(axis=0) == pytest.approx(2 * bias, abs=0.15)


def test_an_export_that_disagrees_is_not_written(dilbert, default_run, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "dilbert_hf.extraction.export.OnnxBackend.__call__", lambda *_, **__: np.nan
    )
    done = dilbert("export", default_run / "model", "--output", tmp_path / "onnx", status=1)
    assert ("other results" in done.err, list(tmp_path.iterdir())) == (True, [])


def test_mix_ups_and_damage_are_explained(dilbert, default_run, export, tmp_path):
    def error(model, *flags):
        return dilbert("extract", model, HOTELS, *flags, status=1).err

    assert "use --backend onnx" in error(export)
    assert "`dilbert export` makes one" in error(default_run / "model", "--backend=onnx")
    assert "runs on the CPU" in error(export, "--backend=onnx", "--device=cuda")
    assert "exists" in dilbert("export", default_run / "model", "--output", export, status=1).err
    copy = shutil.copytree(export, tmp_path / "copy")
    (copy / "model.onnx").write_bytes((export / "model.onnx").read_bytes()[:999])
    assert "model.onnx: is damaged" in error(copy, "--backend=onnx")
    config = json.loads((copy / "config.json").read_text())
    config["dilbert"]["export"]["format_version"] = 99
    (copy / "config.json").write_text(json.dumps(config))
    assert "newer" in error(copy, "--backend=onnx-int8")
    with pytest.raises(DilbertError, match="no back end 'jax'"):
        AspectExtractor.from_pretrained(export, backend="jax")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_half_precision_on_a_gpu_finds_nearly_the_same(default_run):
    on_gpu, on_cpu = (
        AspectExtractor.from_pretrained(default_run / "model", device=device)(TEXTS)
        for device in ("cuda", "cpu")
    )
    assert agreement(on_gpu, on_cpu) > 0.9


def test_a_repeated_sentence_is_read_once_and_found_everywhere(default_run, monkeypatch):
    extractor, seen = AspectExtractor.from_pretrained(default_run / "model"), []
    read = TorchBackend.__call__

    def counted(backend, **inputs):
        seen.append(len(inputs["input_ids"]))
        return read(backend, **inputs)

    monkeypatch.setattr(TorchBackend, "__call__", counted)
    sentence = "The room was spotless and the staff were kind."
    once, twice = extractor([sentence, f"{sentence} {sentence}"])
    assert seen == [1]
    assert [a["term"] for a in twice["aspects"]] == [a["term"] for a in once["aspects"]] * 2 != []
