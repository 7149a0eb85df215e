MYSQL ?= root@tcp(127.0.0.1:3306)/
SEED ?= 1
STATEMENTS ?= 200000

.PHONY: differential enginetest enginetest-record

differential: ## Compare random statements with the MySQL at the DSN in MYSQL; takes SEED and STATEMENTS
	go run $(TAGS) ./tests/differential -mysql '$(MYSQL)' -seed $(SEED) -statements $(STATEMENTS)

enginetest: ## Run go-mysql-server's suites on percodb
	go test $(TAGS) -count=1 -v ./tests/enginetest -all

enginetest-record: ## Rewrite those suites' exceptions by asking the scratch MySQL at the DSN in MYSQL
	go test $(TAGS) -count=1 -timeout 1h -v ./tests/enginetest -all -mysql '$(MYSQL)'
