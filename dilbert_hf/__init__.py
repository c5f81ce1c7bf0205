"""DILBERT: aspect extraction for review domains that nobody has labelled.

The names in `__all__` are the public interface. They load on first use, so that importing the
package does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dilbert_hf.telemetry import switch_off_telemetry

__version__ = "0.5.0"

if TYPE_CHECKING:
    from dilbert_hf.data.inputs import read_reviews
    from dilbert_hf.errors import DilbertError
    from dilbert_hf.extraction.extractor import AspectExtractor
    from dilbert_hf.pretraining.masking import DataCollatorForCategoryMasking, tokenize_for_masking
    from dilbert_hf.pretraining.proxy_labels import add_proxy_labels, choose_beta
    from dilbert_hf.pretraining.proxy_model import BertForCategoryProxyPrediction
    from dilbert_hf.report.comparison import compare
    from dilbert_hf.report.summary import summarize
    from dilbert_hf.similarity.build import build_similarity
    from dilbert_hf.similarity.table import CategorySimilarity
    from dilbert_hf.workflows.adapting import adapt
    from dilbert_hf.workflows.analyzing import analyze
    from dilbert_hf.workflows.auditing import score_audit, write_audit
    from dilbert_hf.workflows.evaluating import evaluate
    from dilbert_hf.workflows.reporting import write_report
    from dilbert_hf.workflows.teaching import teach

_MODULES = {
    "AspectExtractor": "extraction.extractor",
    "BertForCategoryProxyPrediction": "pretraining.proxy_model",
    "CategorySimilarity": "similarity.table",
    "DataCollatorForCategoryMasking": "pretraining.masking",
    "DilbertError": "errors",
    "adapt": "workflows.adapting",
    "add_proxy_labels": "pretraining.proxy_labels",
    "analyze": "workflows.analyzing",
    "build_similarity": "similarity.build",
    "choose_beta": "pretraining.proxy_labels",
    "compare": "report.comparison",
    "evaluate": "workflows.evaluating",
    "read_reviews": "data.inputs",
    "score_audit": "workflows.auditing",
    "summarize": "report.summary",
    "teach": "workflows.teaching",
    "tokenize_for_masking": "pretraining.masking",
    "write_audit": "workflows.auditing",
    "write_report": "workflows.reporting",
}

__all__ = [
    "AspectExtractor",
    "BertForCategoryProxyPrediction",
    "CategorySimilarity",
    "DataCollatorForCategoryMasking",
    "DilbertError",
    "adapt",
    "add_proxy_labels",
    "analyze",
    "build_similarity",
    "choose_beta",
    "compare",
    "evaluate",
    "read_reviews",
    "score_audit",
    "summarize",
    "teach",
    "tokenize_for_masking",
    "write_audit",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    switch_off_telemetry()
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
