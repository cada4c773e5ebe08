# make build     the command and its libraries, in build/
# make demo      compile a HIP program and run it on the emulated GPU
# make test      all tests; TESTFLAGS goes to go test
# make bench     time kernels beside PoCL; BENCHFLAGS=-help lists the choices
# make lint      go vet and golangci-lint
# make generate  remake the generated tables
# make clean     remove build/
#
# The first four install the tools that they lack: see scripts/setup.

GO ?= go
GOLANGCI_LINT ?= golangci-lint

WAVETANK := build/bin/wavetank

.DEFAULT_GOAL := build
.PHONY: build demo test bench lint generate clean product
MAKEFLAGS += --no-print-directory

include cmd/libhsa/build.mk

# This is make build without its set-up, which tests must not start.
product: $(LIBHSA)
	CGO_ENABLED=0 $(GO) build -o $(WAVETANK) ./cmd/wavetank

build:
	@scripts/setup $@
	@$(MAKE) product

demo:
	@scripts/setup $@
	@$(MAKE) product
	@scripts/demo $(WAVETANK) examples/mandelbrot.hip build/demo

test:
	@scripts/setup $@
	$(GO) test -timeout 20m $(TESTFLAGS) ./...

bench:
	@scripts/setup $@
	@$(MAKE) product >&2
	@$(GO) run ./bench -wavetank $(WAVETANK) $(BENCHFLAGS)

lint:
	$(GO) vet ./...
	$(GOLANGCI_LINT) run ./...

generate:
	$(GO) generate ./...

clean:
	rm -rf build
