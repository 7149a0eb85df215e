SEEDS ?= 1000

.PHONY: simulate mutants

# The randomized history test, at length.
simulate:
	go test ./tests/history -timeout 0 -run TestSimulation -seeds $(SEEDS)

# Removes each safety check of txn in turn, and expects the history test to fail.
mutants:
	go test ./tests/history -timeout 0 -v -run TestRemovedChecksAreCaught -mutate
