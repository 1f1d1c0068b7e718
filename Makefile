LINTER := bin/golangci-lint

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS := $(foreach os,linux darwin windows,$(os)-amd64 $(os)-arm64)

.PHONY: build test lint bench generate dist

build:
	CGO_ENABLED=0 go build -trimpath -o harmonium .

test:
	CGO_ENABLED=0 go test ./...

lint: $(LINTER)
	go vet ./...
	GOARCH=arm64 CGO_ENABLED=0 go vet ./graph/cpu/...
	$(LINTER) run ./...
	cd graph/cpu/simd/gen && go vet . && $(CURDIR)/$(LINTER) run .

# For example: make bench BENCH="-data mnist -python python3"
bench: build
	go run ./internal/bench -program ./harmonium $(BENCH)

# An archive for each platform, and their checksums. Packing needs tar, zip and shasum.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
	  name=harmonium-$(VERSION)-$$platform; \
	  GOOS=$${platform%-*} GOARCH=$${platform#*-} CGO_ENABLED=0 go build -trimpath -buildvcs=true -o dist/$$name/ \
	    -ldflags '-s -w' .; \
	  cp -R README.md CHANGELOG.md docs dist/$$name/; \
	  cp data/mnist-sample/CREDIT.md dist/$$name/; \
	  case $$platform in \
	    windows-*) (cd dist && zip -qr $$name.zip $$name);; \
	    *) tar -C dist -czf dist/$$name.tar.gz $$name;; \
	  esac; \
	  rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 harmonium-* > SHA256SUMS

generate:
	go generate ./...

include graph/cuda/toolkit/cuda.mk

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
