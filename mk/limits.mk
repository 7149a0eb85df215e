.PHONY: limits soak

SOAK ?= 20m

limits: ## Stream ten million rows and commit 2 GB through SQL, under caps on memory
	go test $(TAGS) -v -timeout 30m ./tests/limits -long

soak: ## Run a mixed load on 500 connections for SOAK, and expect level memory, goroutines and disk
	go test $(TAGS) -v -timeout 0 -run TestSoak ./tests/limits -soak $(SOAK)
