.PHONY: clients dumps

clients: ## Install real clients and ORMs, and run a program of each; CLIENTS="node go" picks some
	tests/clients/install
	tests/clients/run $(CLIENTS)

# Debian's mysqldump is MariaDB's, so the one that was installed comes first.
dumps: ## Dump and restore with the real tools; MYSQL=host:port adds both ways with a MySQL server
	tests/clients/install
	PATH='$(CURDIR)/tests/clients/.mysql/bin':"$$PATH" go test $(TAGS) -count=1 -v ./tests/dump -tools mysqldump,mariadb-dump -mysql '$(MYSQL)'
