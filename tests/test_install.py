import shutil
import subprocess

import pytest
from helpers import ROOT, json_lines, python

PIP = ["-m", "pip", "--quiet"]
FROM_HERE = ["--no-deps", "--no-index", "--no-build-isolation"]
SAMPLE_THEN_EXTRACT = """
import sys, dilbert_hf
from dilbert_hf.cli import main

site, model = sys.argv[1:]
assert dilbert_hf.__file__.startswith(site)
quick = [f"--set=similarity.vectors={model}", "--set=finetune.max_steps=6"]
reviews = f"{site}/dilbert_hf/sample/hotels.txt"
sys.exit(
    main(["sample", "--model", model, *quick])
    or main(["extract", "runs/sample/model", reviews, "--output", "found.jsonl"])
)
"""


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_runs_the_sample_outside_the_checkout(tiny, tmp_path, route):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT / "dilbert_hf", clone / "dilbert_hf")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    if route == "wheel":
        python(*PIP, "wheel", *FROM_HERE, "--wheel-dir", tmp_path, clone)
        (package,) = tmp_path.glob("*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-C", clone]
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]):
            subprocess.run([*git, *step], check=True, capture_output=True)
        package = f"git+{clone.as_uri()}"
    python(*PIP, "install", *FROM_HERE, "--target", site, package)

    done = python(
        "-c", SAMPLE_THEN_EXTRACT, site, tiny(), cwd=tmp_path, env={"PYTHONPATH": str(site)}
    )
    assert done.stdout.count("\n  -> ") == 6
    assert len(json_lines((tmp_path / "found.jsonl").read_text())) == 40
    assert "<title>Hotel reviews" in (tmp_path / "runs" / "sample" / "report.html").read_text()
    assert (site / "dilbert_hf" / "py.typed").exists()
    assert (site / "bin" / "dilbert").exists()
