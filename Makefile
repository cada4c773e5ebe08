GO ?= go
GOLANGCI_LINT ?= golangci-lint
BUILD ?= build

WAVETANK := $(BUILD)/bin/wavetank
LIBHSA_DIR := $(BUILD)/lib/wavetank

.DEFAULT_GOAL := build
.PHONY: build product demo test bench lint generate clean

include cmd/libhsa/build.mk

build: ## Build the command and its libraries into build/
	@scripts/setup build
	@$(MAKE) --no-print-directory product

product: $(LIBHSA)
	CGO_ENABLED=0 $(GO) build -o $(WAVETANK) ./cmd/wavetank

test:
	@scripts/setup test
	$(GO) test -timeout 20m ./...

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

generate:
	$(GO) generate ./...

clean:
	rm -rf $(BUILD)
