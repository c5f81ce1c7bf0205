"""A floor for quality: the default recipe, briefly, on its real encoder, which is downloaded."""

import json
import os
import subprocess
import sys

from helpers import PHONES

from dilbert_hf.data.named import DATASETS

# With every public set left out, it learns from the model-written services alone.
ADAPT_AND_SCORE = """
import json, sys
import dilbert_hf as dh
from dilbert_hf.categories.model import CategoryModel
from dilbert_hf.data.records import Aspect, Review
from dilbert_hf.hub.contents import files_to_share

phones, folder, *public = sys.argv[1:]
settings = {"general.max_steps": 180, "general.batch_size": 12, "general.learning_rate": 4e-4}
settings |= {"general.patterns": 1500, "finetune.patterns": 20}
settings |= {"finetune.max_steps": 3, "self_training.sentences": 100, "general.save_strategy": "no"}
run = dh.adapt(phones, "power,display,audio,cost", folder, without=public, settings=settings)
local = CategoryModel.load(str(run.model))
shared = files_to_share(run.model, "me/tagger")["categories.safetensors"]
scores = dh.evaluate(run.model, phones)
(run.model / "categories.safetensors").write_bytes(shared)
terms = [Review(0, x, (Aspect(x, 0, len(x)),)) for x in ("screen", "speakers", "price")]
models = local, CategoryModel.load(str(run.model))
given = [[x.aspects[0].category for x in map(model.categorizer(), terms)] for model in models]
print(json.dumps([scores, given]))
"""


def test_the_default_finds_terms_and_categories_in_a_new_domain(tmp_path):
    env = json.loads(os.environ["ENVIRONMENT_BEFORE_TESTS"])
    models = os.path.join(
        env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "huggingface"
    )
    env = {"HF_HOME": models, **env, "XDG_CACHE_HOME": str(tmp_path), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", ADAPT_AND_SCORE, PHONES, tmp_path / "run", *DATASETS]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    scores, categories = json.loads(done.stdout)
    assert scores["f1"] > 0.65
    assert categories == [["display", "audio", "cost"]] * 2
