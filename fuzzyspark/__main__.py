"""`python -m fuzzyspark`, the same as the `fuzzyspark` command."""

import sys

from fuzzyspark.job.cli import main

if __name__ == "__main__":
    sys.exit(main())
