.PHONY: clients

clients: ## Install real clients and ORMs, and run a program of each; CLIENTS="node go" picks some
	tests/clients/install
	tests/clients/run $(CLIENTS)
