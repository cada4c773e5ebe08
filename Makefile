# make build      the command and its libraries, in build/
# make demo       compile a HIP program and run it on the emulated GPU
# make test       the tests; TESTFLAGS goes to go test
# make test-full  those, and the tests that need rocSPARSE (1.3 GB)
# make bench      time kernels beside PoCL; BENCHFLAGS=-help lists the choices
# make lint       go vet and golangci-lint
# make options    check compile/options.json against the compilers that make test installs
# make generate   remake the generated tables
# make clean      remove build/
#
# The first five install the tools that they lack: see scripts/setup.

GO ?= go
GOLANGCI_LINT ?= golangci-lint

WAVETANK := build/bin/wavetank

.DEFAULT_GOAL := build
.PHONY: build demo test test-full bench lint options generate clean product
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

test-full: TAGS := -tags full
test test-full:
	@scripts/setup $@
	$(GO) test -timeout 24m $(TAGS) $(TESTFLAGS) ./...

bench:
	@scripts/setup $@
	@$(MAKE) product >&2
	@$(GO) run ./bench -wavetank $(WAVETANK) $(BENCHFLAGS)

lint:
	$(GO) vet -tags full ./...
	$(GOLANGCI_LINT) run ./...

# One compiler for each column of the table.
options:
	CGO_ENABLED=0 $(GO) run ./cmd/wavetank options check --table compile/options.json \
		--compiler "$$(ls /usr/lib/*/libamd_comgr.so.2)" --compiler clang-19 --compiler clang-22

generate:
	$(GO) generate ./...

clean:
	rm -rf build
