"""The grouping job: read, group, publish."""

from typing import Any

from pyspark.sql import functions as F

from fuzzyspark.api.group import group
from fuzzyspark.job.config import Config
from fuzzyspark.job.join_inputs import require_columns
from fuzzyspark.job.join_job import print_rows
from fuzzyspark.job.matches import select_users_columns
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import read_source
from fuzzyspark.job.read.typed import TypedColumns
from fuzzyspark.job.run import Run
from fuzzyspark.job.summary import Report
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.outputs import Outputs
from fuzzyspark.spec.grouping import GroupOptions


class GroupConfig(Config):
    input: Source
    group: GroupOptions
    output: Output


def run_group(run: Run, config: GroupConfig, *, show: int = 0) -> dict[str, Any]:
    """Run the job and return its summary. `show` is the number of the result's rows to print."""
    stage, options = run.progress.stage, config.group
    named = [name for each in (*options.on, *options.block) for name in each.columns("left")]
    named += [each.column for each in options.prefer]
    with Report(run, config) as report:
        with stage("read"):
            outputs = Outputs(run, config.outputs())
            opened = read_source(run, "input", config.input, named)
            require_columns({"input": (opened, named)})
            report.check([opened])
            outputs.check([opened], config.list_files())
            outputs.require_rows("input", opened, opened.rows)
            typed = TypedColumns(opened, "left")
            on = [each.replace(right=each.left, name=each.name) for each in typed.conditions(options.on)]
            options = options.replace(on=on, prefer=typed.preferences(options.prefer))
        with stage("group"):
            result = group(typed.frame, options, config.group.shown)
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
    return report.to_dict()
