"""The grouping job: read, group, publish."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from fuzzyspark.grouping.api import group
from fuzzyspark.job.config import Config
from fuzzyspark.job.join_job import print_rows
from fuzzyspark.job.join_result import select_users_columns
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input, read_source
from fuzzyspark.job.read.typed import apply_spellings
from fuzzyspark.job.run import Run
from fuzzyspark.job.summary import Report
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.outputs import Outputs
from fuzzyspark.options.group import GroupOptions


class GroupConfig(Config):
    input: Source
    group: GroupOptions
    output: Output


def spell_both_sides(opened: Input, options: GroupOptions) -> tuple[DataFrame, GroupOptions]:
    return apply_spellings(opened, "right", apply_spellings(opened, "left", options)[1])


def run_group(run: Run, config: GroupConfig, report: Report, show: int) -> None:
    """`show` is the number of the result's rows to print."""
    stage = run.progress.stage
    with stage("read"):
        outputs = Outputs(run, config.list_outputs())
        opened = read_source(run, "input", config.input, config.group.list_columns("left"))
        report.check([opened])
        outputs.check([opened], config.list_files())
        outputs.require_rows("input", opened, opened.rows)
        frame, options = spell_both_sides(opened, config.group)
    with stage("group"):
        result = group(frame, options)
        result = run.keep(result.select(select_users_columns(result.columns)))
        outputs.stage({"output": result})
        rows, groups = result.agg(F.count("*"), F.count_if("is_canonical")).collect()[0]
        report.figures |= {"rows": {"input": rows, "groups": groups}, "written": {"output": rows}}
    run.progress.say(f"{rows:,} rows form {groups:,} groups")
    if show:
        print_rows(result, show)
    with stage("publish"):
        outputs.publish(report.to_json())
    run.progress.say(f"wrote {rows:,} rows to {config.output.label}")
