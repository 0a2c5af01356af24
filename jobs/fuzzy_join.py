"""The job for a cluster: spark-submit jobs/fuzzy_join.py --config FILE"""

import sys

from fuzzyspark.job.cli import main

if __name__ == "__main__" and (code := main(["run", *sys.argv[1:]])):
    sys.exit(code)  # notebook hosts report even sys.exit(0) as a failure
