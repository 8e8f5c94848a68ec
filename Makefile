PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint dist zip clean

demo: $(VENV)/.product
	$(BIN)/crowdqa demo

test: $(VENV)/.development
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dist: zip dist/environment.tar.gz

zip:
	mkdir -p dist
	rm -f dist/crowdqa_spark.zip
	$(PYTHON) -m zipfile -c dist/crowdqa_spark.zip crowdqa_spark

# The libraries alone: the cluster brings PySpark, and the zip brings the package.
dist/environment.tar.gz: pyproject.toml | $(VENV)/.development
	mkdir -p dist
	rm -rf build/environment
	$(PYTHON) -m venv build/environment
	build/environment/bin/pip install --quiet .
	build/environment/bin/pip uninstall --quiet --yes crowdqa-spark pyspark py4j
	$(BIN)/venv-pack --quiet --force --prefix build/environment --output $@
	chmod a+r $@

clean:
	rm -rf build dist

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.development: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test,lint,dist]'
	touch $@ $(VENV)/.product
