"""Write a page that shows what each threshold would give, and suggests one.

examples:
  fuzzyspark tune conf/demo.toml --out tune.html
  fuzzyspark tune nightly.toml --review review.xlsx
  fuzzyspark tune nightly.toml --labels review.xlsx
"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import Any

from fuzzyspark.job.arguments import add_config_arguments, load_config, read_config_tables
from fuzzyspark.job.commands.estimate import DraftConfig
from fuzzyspark.job.group_job import GroupConfig, spell_both_sides
from fuzzyspark.job.join_inputs import read_inputs
from fuzzyspark.job.read.sources import read_source
from fuzzyspark.job.run import start_run
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.options.label_sources import read_labels
from fuzzyspark.printing import guard_write
from fuzzyspark.reporting.phrases import format_count
from fuzzyspark.tuning.api import SAMPLE, tune_group, tune_join
from fuzzyspark.tuning.page import check_page_path
from fuzzyspark.tuning.result import REVIEWED
from fuzzyspark.tuning.sheet import check_sheet_path


class DraftGroupConfig(GroupConfig):
    output: Output | None = None  # type: ignore[assignment]


def add_arguments(parser: ArgumentParser) -> None:
    add_config_arguments(parser)
    add = parser.add_argument
    add("--out", default="tune.html", metavar="FILE", help="the page to write; tune.html by default")
    add("--sample", type=int, default=SAMPLE, metavar="N", help=f"distinct left values; {SAMPLE} by default")
    add("--labels", action="append", metavar="FILE", help="a marked sheet or CSV file; may be repeated")
    add("--complete", action="store_true", help="the labels hold every true match")
    add("--review", metavar="FILE", help="also write the doubtful pairs to this new .xlsx file")
    add("--pairs", type=int, default=REVIEWED, metavar="N", help=f"how many of them; {REVIEWED} by default")


def execute(args: Namespace) -> None:
    tables = read_config_tables(args)
    config: Any = load_config(args, DraftGroupConfig if "group" in tables else DraftConfig, tables)
    options = config.group if "group" in tables else config.join
    settings: Any = args.labels and read_labels(args.labels, options.on), args.complete, args.sample
    with guard_write(args.out):
        check_page_path(args.out)
    if args.review:
        check_sheet_path(args.review)
    with start_run(config, args.secrets, verbose=args.verbose) as run, run.progress.stage("tune"):
        if "group" in tables:
            opened = read_source(run, "input", config.input, options.list_columns("left"))
            tuning = tune_group(*spell_both_sides(opened, options), *settings)
        else:
            inputs = read_inputs(run, config)
            tuning = tune_join(inputs.left, inputs.right, inputs.options, *settings)
    tuning = replace(tuning, options=options)  # which names the columns as the user does
    tuning.save(args.out)
    print(f"{tuning}\n\nWrote {args.out}")
    if args.review:
        pairs = tuning.export_review(args.review, limit=args.pairs)
        use = "Once marked, it serves as --labels and as overrides" if pairs else "None is left to review"
        print(f"Wrote {format_count(pairs, 'doubtful pair')} to {args.review}. {use}")
