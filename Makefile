# GoMLX trains 25 times slower without SIMD. `:=`, because an exported GOTOOLCHAIN=local would beat `?=`.
export GOTOOLCHAIN := go1.27.3
export GOEXPERIMENT := simd

CACHE := $(or $(KWANZA_CACHE),$(or $(XDG_CACHE_HOME),$(HOME)/.cache)/kwanza)
export KWANZA_CACHE := $(CACHE)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(CACHE)/tools/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

.PHONY: help setup build run test test-models lint bench starter fixtures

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
	go test -race -timeout 14m ./...
