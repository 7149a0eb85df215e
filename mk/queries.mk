.PHONY: stress-queries
stress-queries: ## Compare the answers of random queries with and without indexes; PEER=HOST:PORT compares with a MySQL
	go test ./tests/queries -run IndexesChangeNoAnswer -timeout 1h -seeds 1000 -peer '$(PEER)'
