"""The commands. Each is a function, whose parameters are its flags."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dilbert_hf.cli.flags import FLAGS, REVIEWS, TAGGER, Flag


@dataclass(frozen=True)
class Command:
    summary: str
    function: str  # within the package; it is imported only if it is to run
    positional: int = 0  # so many of the first parameters have no flag
    inputs: tuple[str, ...] = ()  # those that are read as reviews, the main one first
    flags: Mapping[str, Flag] = field(default_factory=dict)  # where it differs from `FLAGS`
    keeps_columns: bool = False
    trains: bool = False
    stage: str | None = None  # whose settings are flags too
    show: str | None = None  # the function of `printing` that describes its result


def _output(meaning: str, metavar: str = "FILE", **more: Any) -> dict[str, Flag]:
    return {"output": {"help": meaning, "metavar": metavar, **more}}


_SINGLE: Flag = {"nargs": None, "action": "store"}  # where other commands take several
_RUN = _output(
    "the run's folder; the same command resumes an interrupted run in it",
    "DIR",
    names=["--output", "--output_dir"],
    required=True,
)


def _stage(name: str, summary: str, *inputs: str) -> Command:
    summary += f" Writes DIR/{'model' if name == 'finetune' else name}."
    flags = _RUN | {"categories": {"help": "names, or which of the table's to use (default: all)"}}
    flags |= {"source": {"help": "labelled reviews, or a named data set such as laptops"}}
    return Command(summary, f"cli.stages:{name}", 0, inputs, flags, False, True, name, "run")


COMMANDS = {
    "analyze": Command(
        "From raw reviews to the report: extract, find the topics and summarise.",
        "workflows.analyzing:analyze",
        positional=1,
        inputs=("reviews", "source"),
        flags=_output(
            "default: the file's name with -analysis. It remembers the tagger, the categories and "
            "the columns, so a later run does only what is new",
            "DIR",
        )
        | {
            "distil": {
                "help": "extract with a small, fast student (default: if the file is large)"
            },
            "labels": _SINGLE | {"help": "corrected rows of by_review.csv, which teach the topics"},
        },
        keeps_columns=True,
        show="analysis",
    ),
    "adapt": Command(
        "Train an aspect tagger for a domain without labels. It is left in DIR/model.",
        "workflows.adapting:adapt",
        inputs=("target", "source", "source_text", "eval"),
        flags=_RUN,
        trains=True,
        show="run",
    ),
    "extract": Command(
        "Find the aspects in reviews.",
        "workflows.extracting:extract",
        positional=2,
        inputs=("file",),
        flags=TAGGER
        | _output("write here, resumably; a .csv, .tsv or .parquet has a row for each mention")
        | {"categories": {"help": "a categories file or list, in place of the tagger's own"}},
        keeps_columns=True,
    ),
    "report": Command(
        "Show on one page why reviewers are unhappy, what changed and what costs stars.",
        "workflows.reporting:write_report",
        positional=1,
        flags=_output("the page, such as report.html"),
        show="files",
    ),
    "audit": Command(
        "Measure how right the results are: write a sheet to mark, then read it back.",
        "cli.small:audit",
        positional=1,
        flags=_output("the sheet (.xlsx or .csv); with --marked, the result (.json) for --audit")
        | {
            "reviews": FLAGS["count"]
            | _SINGLE
            | {"help": "draw N whole reviews, for analyze --labels"}
        },
    ),
    "label": Command(
        "Write the reviews most worth labelling as Label Studio tasks, with a labelling config.",
        "workflows.labeling:write_tasks",
        positional=1,
        flags=_output("for config.xml and tasks.json", "DIR")
        | {"count": {"names": ["--reviews"], "help": "how many"}},
    ),
    "teach": Command(
        "Correct a tagger with a few labels or a marked audit. Writes DIR/model.",
        "workflows.teaching:teach",
        positional=1,
        inputs=("labels", "eval"),
        flags=TAGGER | _RUN | {"eval": {"help": "score on this, and hold out no labels"}},
        trains=True,
        show="teaching",
    ),
    "categories": Command(
        "Propose categories, in a file to edit.",
        "workflows.previewing:propose",
        positional=1,
        inputs=("text", "source"),
        flags=_output("a new .yaml file; any other gets the names alone"),
    ),
    "inspect": Command(
        "See what lands in each category, before adapting or with a tagger.",
        "workflows.previewing:inspect",
        inputs=("target", "source", "source_text"),
        flags={"tagger": {"help": "show what this tagger finds, and no more"}},
    ),
    "evaluate": Command(
        "Score a tagger by exact-match F1.",
        "workflows.evaluating:evaluate",
        positional=2,
        inputs=("labeled",),
        flags=TAGGER
        | {
            "categories": {"help": "names that the second score leaves out (default: the tagger's)"}
        },
        show="scores",
    ),
    "export": Command(
        "Write a tagger as ONNX, in float and in int8, or a small and fast student of it.",
        "workflows.exporting:export",
        positional=1,
        inputs=("distil",),
        flags=TAGGER
        | _output("a new folder (default: the tagger's own, beside its weights)", "DIR")
        | {"distil": REVIEWS | {"help": f"first train a student on these {REVIEWS['help']}"}},
        trains=True,
    ),
    "convert": Command(
        "Print any input as JSON Lines records.",
        "cli.small:convert",
        positional=1,
        inputs=("file",),
        keeps_columns=True,
    ),
    "general": Command(
        "Print the folder of the general tagger, or with other settings train one.",
        "workflows.adapting:general_tagger",
        trains=True,
        show="folder",
    ),
    "push": Command(
        "Share a checkpoint and its card on the Hub, in a private repository by default.",
        "workflows.pushing:push",
        positional=2,
    ),
    "sample": Command(
        "Analyze a packaged sample of model-written hotel reviews.",
        "cli.small:sample",
        flags=_output("the folder of the analysis", "DIR"),
    ),
    "similarity": _stage("similarity", "Score words against categories.", "text"),
    "cmlm": _stage("cmlm", "Train a masked LM on category-like words.", "text"),
    "cpp": _stage("cpp", "Train category proxy prediction.", "text"),
    "finetune": _stage(
        "finetune", "Train the tagger on source labels.", "target", "source", "eval"
    ),
}
