LINTER := bin/golangci-lint

.PHONY: build test lint bench generate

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

generate:
	go generate ./...

include graph/cuda/toolkit/cuda.mk

$(LINTER):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
