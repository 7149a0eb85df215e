# `make help` lists the targets. Those of one area are in mk/.

export CGO_ENABLED := 0
TAGS := -tags gms_pure_go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

.DEFAULT_GOAL := build
.PHONY: build test vet lint race check crash help

build: ## Build ./percodb
	go build $(TAGS) -o percodb ./cmd/percodb

test: ## Run the tests
	go test $(TAGS) ./...

vet: ## Run go vet
	go vet $(TAGS) ./...

lint: ## Run golangci-lint v2, which also checks formatting
	golangci-lint run

race: ## Run the concurrent packages under the race detector; needs a C compiler
	CGO_ENABLED=1 go test $(TAGS) -race -short . ./kv/... ./oracle/... ./txn/... ./observer/... ./server/...
	CGO_ENABLED=1 go test $(TAGS) -race ./tests/cases -run 'TestCases/(transactions|isolation|observers)'

check: test vet lint race ## Run the tests, vet, the linter and the race detector

crash: ## Kill the server 100 times under each commit protocol
	go test $(TAGS) -count=1 -timeout 1h -v ./tests/crash -kills 100

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

include $(wildcard mk/*.mk)
