# GoMLX trains 25 times slower without SIMD. `:=`, because an exported GOTOOLCHAIN=local would beat `?=`.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd
export RAPID_SEED ?= 1

CACHE := $(or $(KWANZA_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kwanza)
export KWANZA_CACHE := $(CACHE)

# Each tool's folder is named for its versions, so that changing one installs it afresh.
GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
requirements = $(CACHE)/$(1)-$(firstword $(shell cksum <scripts/$(1).txt))/installed
PYLINT := $(call requirements,lint)
PYTORCH := $(call requirements,pytorch)
PYTHON_SOURCES := bench models/testdata

STARTER := models/starter
STARTER_NOTICE := This is the starter model. It learned from model-written messages and has no clinical validation: train your own before you rely on it.

.PHONY: help setup build run test test-models lint fuzz bench bench-stock starter fixtures

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

setup: ## Get the Go toolchain, ONNX Runtime and the tokenizers library
	@scripts/setup.sh

build: setup ## Build bin/kwanza
	@echo "==> Building bin/kwanza (about two minutes the first time)" >&2
	@go build -o bin/kwanza ./cmd/kwanza

run: build ## Start the demo
	@bin/kwanza demo

test: setup ## Run the tests, on tiny checkpoints
	go test -race -timeout 12m ./...

test-models: setup ## Hold real encoders to PyTorch's answers; downloads 2.5 GB
	go test -tags models -timeout 30m -run RealEncoders -v ./models/train

# -race lets the linters reuse what the tests compiled.
lint: setup $(GOLANGCI) $(PYLINT) ## Check format, types and the import rules
	@unformatted=$$("$$(go env GOROOT)/bin/gofmt" -l .) && test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	go vet -race -tags models ./...
	GOFLAGS=-race $(GOLANGCI) run
	$(dir $(PYLINT))bin/ruff check $(PYTHON_SOURCES)
	$(dir $(PYLINT))bin/ruff format --check $(PYTHON_SOURCES)
	$(dir $(PYLINT))bin/mypy --strict --ignore-missing-imports $(PYTHON_SOURCES)

fuzz: setup ## Fuzz each parser for 20 seconds
	@grep -rHo --include '*_test.go' '^func Fuzz\w*' . | while IFS=' :' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime 20s "$$(dirname "$$file")" || exit; done

bench: build ## Time the starter, or MODEL=DIR on DATA=FILE
	bin/kwanza bench $(if $(MODEL),--model "$(MODEL)") $(if $(DATA),--file "$(DATA)")

bench-stock: build $(PYTORCH) ## Time MODEL=DIR on DATA=FILE beside stock int8 ONNX Runtime
	$(dir $(PYTORCH))bin/python bench/stock_int8.py bin/kwanza "$(MODEL)" "$(DATA)"

starter: build ## Train the starter model again; 20 minutes on two cores
	rm -rf bin/starter
	bin/kwanza train intents --data $(STARTER)/data --vocabulary 14000 --epochs 4 --name starter --notice "$(STARTER_NOTICE)" --out bin/starter
	cp bin/starter/*.json bin/starter/*.onnx $(STARTER)/model

fixtures: $(PYTORCH) ## Write the tiny checkpoints and PyTorch's answers again
	$(dir $(PYTORCH))bin/python models/testdata/generate.py

$(GOLANGCI):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

$(PYLINT) $(PYTORCH):
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r scripts/$(firstword $(subst -, ,$(notdir $(@D)))).txt
	@touch $@
