.PHONY: dumps

DUMP_TOOLS ?= mysqldump,mariadb-dump

dumps: ## Dump and restore with the real tools; MYSQL=host:port adds both ways with a MySQL server
	go test $(TAGS) -count=1 -v ./tests/dump -tools '$(DUMP_TOOLS)' -mysql '$(MYSQL)'
