PYTHON ?= python3
BIN := .venv/bin
EXTRAS := dev,xlsx
LIBRARY_TESTS := tests --ignore=tests/job --ignore=tests/cluster
PARALLEL := --numprocesses 2 --dist loadfile
# The oldest versions that fuzzyspark supports: those of Databricks 15.4, EMR 7 and Glue 5.
FLOOR_PYTHON ?= python3.11
FLOOR := 'pyspark[connect]==3.5.*' pandas==1.5.3 'pyarrow==14.*' 'numpy==1.23.*'

# Java that `make java` has installed from conda-forge, where the machine had none.
export PATH := $(CURDIR)/.java/lib/jvm/bin:$(PATH)
HAS_JAVA := "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>&1 | grep -Eq 'version "(1[7-9]|[2-9][0-9])'
APT := apt-get update -q && apt-get install -qy --no-install-recommends

.PHONY: demo test lint test-slow archive platform-wheel java postgresql

demo: .venv/installed java
	$(BIN)/fuzzyspark join conf/data/signups.csv conf/data/accounts.csv --how left --keep best \
		--out out/demo --overwrite --show 10

test: lint java
	$(BIN)/pytest $(PARALLEL) -m 'not slow and not long'

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-slow: .venv/installed-dev .venv-floor/installed java postgresql
	$(BIN)/pytest -m 'slow or long'
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.venv/checked-kernels $(BIN)/pytest tests/search tests/metrics
	FUZZYSPARK_TEST_CONNECT=1 $(BIN)/pytest $(PARALLEL) $(LIBRARY_TESTS)
	FUZZYSPARK_TEST_ANSI=false $(BIN)/pytest $(PARALLEL) $(LIBRARY_TESTS)
	.venv-floor/bin/pytest $(PARALLEL)

archive: .venv/installed
	$(BIN)/fuzzyspark pack --overwrite dist/fuzzyspark.tar.gz

PLATFORM ?= dist/platform
platform-wheel:
	copy=$$(mktemp -d) && cp -r fuzzyspark README.md LICENSE "$$copy" \
		&& grep -v '^ *"pyspark>=' pyproject.toml > "$$copy/pyproject.toml" \
		&& $(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir "$(PLATFORM)" "$$copy"; \
	status=$$?; rm -rf "$$copy"; exit $$status

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11+: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv-floor/bin/pip:
	$(FLOOR_PYTHON) -m venv .venv-floor

.venv/installed: pyproject.toml | .venv/bin/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/pip
	$(BIN)/pip install --quiet --editable '.[$(EXTRAS)]'
	@touch .venv/installed $@

.venv-floor/installed: pyproject.toml | .venv-floor/bin/pip
	.venv-floor/bin/pip install --quiet --editable '.[$(EXTRAS)]' $(FLOOR)
	@touch $@

java:
	@if $(HAS_JAVA); then :; \
	elif [ -n "$$JAVA_HOME" ]; then echo "JAVA_HOME does not hold Java 17 or newer. Run: unset JAVA_HOME" >&2; exit 1; \
	elif command -v micromamba >/dev/null; then micromamba create -qy -p "$(CURDIR)/.java" -c conda-forge openjdk=17; \
	elif [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then $(APT) default-jre-headless; fi
	@$(HAS_JAVA) || { echo "Spark needs Java 17 or newer. Run: sudo apt-get install default-jre-headless" >&2; exit 1; }

postgresql:
	@ls /usr/lib/postgresql/*/bin/initdb /usr/share/java/postgresql.jar >/dev/null 2>&1 \
	|| { [ "$$(id -u)" = 0 ] && $(APT) postgresql libpostgresql-jdbc-java; } \
	|| { echo "The slow tests need PostgreSQL. Run: sudo apt-get install postgresql libpostgresql-jdbc-java" >&2; exit 1; }
