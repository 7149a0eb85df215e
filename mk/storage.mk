SEEDS ?= 1000
NODES ?= 2
ROUNDS ?= 1

.PHONY: simulate mutants large-txn test-cluster cluster bench-cluster

simulate: ## Check the histories of SEEDS simulations with crashes and faults
	go test $(TAGS) -count=1 -timeout 0 ./tests/history -run TestSimulation -seeds $(SEEDS)

mutants: ## Remove each safety check of txn in turn, and expect the simulation to fail
	go test $(TAGS) -count=1 -timeout 0 -v ./tests/history -run TestRemovedChecksAreCaught -mutate

large-txn: ## Commit 2 GB in one transaction
	go test $(TAGS) -count=1 -timeout 0 -v ./txn -run TestLargeTransaction -large 2000000000

bin/etcd: tests/cluster/etcd/go.mod
	go build -C tests/cluster/etcd -o $(CURDIR)/$@ go.etcd.io/etcd/server/v3

test-cluster: bin/etcd ## Run the tests that need etcd, with ROUNDS of each fault
	PERCODB_TEST_ETCD=$(CURDIR)/bin/etcd go test $(TAGS) -count=1 ./kv/etcd ./txn ./observer
	PERCODB_TEST_ETCD=$(CURDIR)/bin/etcd go test $(TAGS) -count=1 -timeout 0 ./tests/cluster -rounds $(ROUNDS)

cluster: build bin/etcd ## Run three etcd members and NODES nodes on loopback, until interrupted
	tests/cluster/run $(NODES)

bench-cluster: build bin/etcd ## Run sysbench on the embedded store, and on one, two and three nodes
	tests/cluster/bench
