PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: release

release: ## Build an archive for each of PLATFORMS in dist/, with their checksums
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=percodb-$(VERSION)-$$platform; \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} go build $(TAGS) -trimpath \
			-ldflags '-s -w -X main.release=$(VERSION)' -o dist/$$name/percodb ./cmd/percodb; \
		cp -R $(wildcard *.md LICENSE*) docs dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS
