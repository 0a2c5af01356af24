"""The `fuzzyspark` command."""

import argparse
import logging
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from fuzzyspark.job.failures import EXIT_CODES, find_cause, format_crash, is_stop, quote_spark
from fuzzyspark.job.redaction import Secrets

# The modules in fuzzyspark.job.commands, in the order of the help.
COMMANDS = ["join", "run", "group", "learn", "index", "estimate", "tune", "explain", "pack"]

_EPILOG = """examples:
  fuzzyspark join orders.csv customers.csv --out out/matches
  fuzzyspark join reviews.csv cities.csv --on arrival=city --how left --keep best --out out/reviews
  fuzzyspark run conf/demo.toml --set join.threshold=0.9

exit codes: 0 done, 1 crash, 2 bad arguments or config, 3 bad data, 4 a check failed"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    secrets, parser = Secrets(), _build_parser()
    for word in sys.argv[1:] if argv is None else argv:  # a setting that lacks its --set is quoted in errors
        key, _, value = word.removeprefix("--set=").partition("=")
        secrets.note_settings(value, key)
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        parser.error(secrets.hide(f"unrecognized arguments: {' '.join(unknown)}"))
    args.secrets = secrets
    # PySpark and py4j log an error, with its stack, before they raise it.
    logging.disable(logging.NOTSET if args.verbose else logging.ERROR)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as on Ctrl-C
    try:
        args.execute(args)
    except (Exception, KeyboardInterrupt) as error:
        if is_stop(error):
            print("fuzzyspark: stopped", file=sys.stderr)
            return 130
        if cause := find_cause(error):
            message = f"{quote_spark(error) if args.verbose else ''}fuzzyspark: error: {cause}"
        else:
            message = traceback.format_exc() if args.verbose else format_crash(error)
        print(secrets.hide(message), file=sys.stderr)
        return EXIT_CODES.get(type(cause or error), 1)
    finally:
        signal.signal(signal.SIGTERM, previous)
        logging.disable(logging.NOTSET)
    return 0


def _build_parser() -> argparse.ArgumentParser:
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
            "--verbose", action="store_true", help="show Spark's own log and errors, which may quote rows"
        )
        command.set_defaults(execute=module.execute)
    return parser
