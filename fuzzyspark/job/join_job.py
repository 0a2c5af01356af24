"""The join job: read, match once, check, publish."""

from typing import Any

from pyspark.sql import DataFrame

from fuzzyspark.errors import CheckFailed
from fuzzyspark.job.audit import audit_overrides, audit_recall, size_audit
from fuzzyspark.job.job_state import advance_state, open_state
from fuzzyspark.job.join_config import Checks, JoinConfig
from fuzzyspark.job.join_inputs import read_inputs
from fuzzyspark.job.join_result import JoinResult
from fuzzyspark.job.run import Run
from fuzzyspark.job.summary import Report
from fuzzyspark.job.write.outputs import Outputs
from fuzzyspark.printing import make_printable
from fuzzyspark.spark.binding import bind_tables


def run_join(run: Run, config: JoinConfig, report: Report, show: int) -> None:
    """`show` is the number of the result's rows to print."""
    stage = run.progress.stage
    with stage("read"):
        outputs = Outputs(run, config.list_outputs())
        inputs = read_inputs(run, config)
        report.check(inputs.opened)
        outputs.check(inputs.opened, config.list_files())
        left_rows, right_rows = inputs.count()
        if not config.checks.min_match_rate:  # which an empty side fails, with its own exit code
            outputs.require_rows("left", inputs.opened[0], left_rows)
            outputs.require_rows("right", inputs.opened[1], right_rows)
    with stage("plan"):
        run.guard_against_lost_executors(config.output)
        state = open_state(run, config, inputs.opened, config.join)
        matches = JoinResult(inputs, config.split, state)
        report.figures |= {"state": state.figures} if state else {}
    with stage("match"):
        frames = matches.select_outputs(None if outputs.is_one_folder and not show else run.keep)
        outputs.stage(frames)
        report.figures |= matches.count_figures(left_rows, right_rows)
    if size := size_audit(config):
        with stage("audit"):
            report.figures["audit"] = audit_recall(run, inputs, size)
    if config.join.overrides:
        with stage("audit"):
            plan, *tables = bind_tables(inputs.left, inputs.right, inputs.options)
            report.figures["overrides"] = audit_overrides(run, plan, tables, len(config.join.overrides))
    run.progress.say(_describe(report.figures))
    _enforce(config.checks, report.figures)
    if show:
        parts = [f"similarity_{each.name}" for each in config.join.on if config.join.probability]
        print_rows(frames["output"].drop(*parts), show)  # a learned rule has too many for a screen
    with stage("publish"):
        outputs.publish(report.to_json())
    advance_state(run, state)
    for key, output in config.list_outputs().items():
        run.progress.say(f"wrote {report.figures['written'][key]:,} rows to {output.label}")


def _describe(figures: dict[str, Any]) -> str:
    rows = figures["rows"]
    words = (
        f"{rows['matched']:,} of {rows['left']:,} left rows have a match among {rows['right']:,} right rows"
    )
    if audit := figures.get("audit"):
        words += f"; the audit found {audit['pairs_found']:,} of {audit['true_pairs']:,} true pairs"
    return words


def _enforce(checks: Checks, figures: dict[str, Any]) -> None:
    rate, recall = figures["match_rate"], figures.get("audit", {}).get("recall")
    failed = []
    if checks.min_match_rate and (rate or 0) < checks.min_match_rate:
        found = "the left side is empty" if rate is None else f"the match rate is {rate:.4g}"
        failed.append(f"{found}, and min_match_rate is {checks.min_match_rate}")
    if checks.min_recall and recall is not None and recall < checks.min_recall:
        failed.append(f"the audit's recall is {recall:.4g}, and min_recall is {checks.min_recall}")
    if failed:
        raise CheckFailed(f"{'; '.join(failed)}. Nothing was published")


def print_rows(frame: DataFrame, count: int) -> None:
    from rich import box, console, table, text  # slow to import, and scheduled runs never need it

    def make_cell(value: Any) -> text.Text:
        shown = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
        return text.Text(make_printable(shown))

    grid = table.Table(*(table.Column(make_cell(name)) for name in frame.columns), box=box.SIMPLE_HEAD)
    for row in sorted(frame.take(count), key=lambda row: [str(value) for value in row]):
        grid.add_row(*map(make_cell, row))
    screen = console.Console()
    screen.width = screen.width if screen.is_terminal else 1000
    screen.print(grid)
