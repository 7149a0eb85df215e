FUZZTIME ?= 30s

.PHONY: fuzz

fuzz: ## Fuzz each decoder and parser for FUZZTIME, one after another
	@set -e; for found in $$(git grep -o '^func Fuzz[A-Za-z0-9]*' -- '*_test.go' | sed 's/:func /:/'); do \
		echo "$$found"; \
		go test $(TAGS) ./$$(dirname $${found%:*}) -run - -fuzz "^$${found#*:}$$" -fuzztime $(FUZZTIME); \
	done
