"""From a folder that any command left to a repository on the Hub."""

from pathlib import Path

from dilbert_hf.errors import DilbertError
from dilbert_hf.extraction.categories import own_categories
from dilbert_hf.hub.contents import files_to_share
from dilbert_hf.hub.upload import Destination
from dilbert_hf.packaged import model_named
from dilbert_hf.topics.model import TopicModel
from dilbert_hf.workflows.analysis.folder import AnalysisFolder


def push(
    folder: Path,
    repo_id: str,
    *,
    public: bool = False,
    private: bool = False,
    revision: str | None = None,
    dry_run: bool = False,
) -> str:
    """Returns the commit's address, or what a push would do."""
    destination = Destination(repo_id, public, private, revision)
    folder = Path(model_named(folder))
    if not dry_run:
        destination = destination.checked()
        return destination.upload(files_of(folder, destination.repo_id))
    files = files_of(folder, repo_id)
    sizes = (len(x) if isinstance(x, bytes) else x.stat().st_size for x in files.values())
    lines = [f"{size:>14,} {name}" for name, size in zip(files, sizes, strict=True)]
    return "\n".join([*lines, f"These would go to {destination.describe()}."])


def files_of(folder: Path, repo_id: str) -> dict[str, Path | bytes]:
    """A run's folder stands for its tagger, and an analysis for its tagger and its topic model."""
    checkpoint = folder / "model" if (folder / "model" / "config.json").is_file() else folder
    analysis = AnalysisFolder.around(folder)
    if analysis and analysis.path == folder.resolve():
        checkpoint = Path(analysis.state.tagger or analysis.own_tagger)
        if not checkpoint.is_dir():
            raise DilbertError(f"{folder}: its tagger is not there; run `dilbert analyze` first")
    if not checkpoint.is_dir():
        raise DilbertError(f"{folder}: not a whole checkpoint that dilbert trained")
    fitted = TopicModel.within(analysis.path) if analysis and analysis.state.topics_for else None
    found = fitted or own_categories(checkpoint)
    topics = found.encoder.folder if isinstance(found, TopicModel) else None
    return files_to_share(checkpoint, repo_id, topics, found.taxonomy.names if found else ())
