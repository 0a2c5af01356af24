"""The `fuzzyspark` command."""

import argparse
import logging
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from fuzzyspark.job.failures import exit_code, known_cause
from fuzzyspark.job.redaction import Secrets

# The modules in fuzzyspark.job.commands, in the order of the help.
COMMANDS = [
    "join",
    "run",
    "group",
    "index",
    "estimate",
    "tune",
    "explain",
    "pack",
]

_EPILOG = """examples:
  fuzzyspark join reviews.csv cities.csv --on arrival=city --how left --keep best --out out/reviews
  fuzzyspark run conf/demo.toml --set join.threshold=0.9

exit codes: 0 done, 1 crash, 2 bad arguments or config, 3 bad data, 4 a check failed"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    args = _parser().parse_args(argv)
    args.secrets = secrets = Secrets()
    # PySpark and py4j log an error, with its stack, before they raise it.
    logging.disable(logging.NOTSET if args.verbose else logging.ERROR)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as on Ctrl-C
    try:
        args.execute(args)
    except KeyboardInterrupt:
        print("fuzzyspark: stopped", file=sys.stderr)
        return 130
    except Exception as error:
        cause = known_cause(error)
        print(
            secrets.hide(f"fuzzyspark: error: {cause}" if cause else traceback.format_exc()), file=sys.stderr
        )
        return exit_code(cause or error)
    finally:
        signal.signal(signal.SIGTERM, previous)
        logging.disable(logging.NOTSET)
    return 0


def _parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "fuzzyspark", description="Fuzzy joins on Apache Spark.", epilog=_EPILOG, formatter_class=layout
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"fuzzyspark.job.commands.{name}")
        purpose, _, examples = str(module.__doc__).partition("\n\n")
        command = commands.add_parser(
            name, help=purpose, description=purpose, epilog=examples, formatter_class=layout
        )
        module.add_arguments(command)
        command.add_argument(
            "--verbose", action="store_true", help="show Spark's own log, which may quote rows"
        )
        command.set_defaults(execute=module.execute)
    return parser
