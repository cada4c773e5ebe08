# make build      the command and its libraries, in build/
# make demo       compile a HIP program and run it on the emulated GPU
# make test       the tests; TESTFLAGS goes to go test
# make test-full  those, the slow ones, and those that need rocSPARSE (1.3 GB) or HIP 7.2 (3 GB)
# make conformance  a sample of AMD's own tests (32 GB); SAMPLE=4 or SAMPLE=all widens it, and SUITES, GPUS and SEED choose
# make bench      time kernels beside PoCL; BENCHFLAGS=-help lists the choices
# make install    build, and copy to PREFIX, which is /usr/local; DESTDIR works too
# make dist       a tarball and a .deb, in build/dist
# make uninstall  remove what make install put in PREFIX
# make fuzz       run each fuzz target for FUZZTIME; FUZZ is a pattern for their names
# make lint       go vet and golangci-lint
# make options    check the table of back-end options against the compilers that make test installs
# make generate   remake the generated tables
# make clean      remove build/
#
# The first eight install the tools that they lack: see scripts/setup.

GO ?= go
GOLANGCI_LINT ?= golangci-lint
PREFIX ?= /usr/local
FUZZTIME ?= 10m
FUZZ ?= .
# Scripts get these as variables, which need no quoting.
export GO PREFIX DESTDIR

BUILD := build
WAVETANK := $(BUILD)/bin/wavetank

.DEFAULT_GOAL := build
.PHONY: build demo test test-full conformance bench install dist uninstall fuzz lint options generate clean product
MAKEFLAGS += --no-print-directory

# This is make build without its set-up, which tests must not start. HIP programs run on one kind of host.
product:
	CGO_ENABLED=0 $(GO) build -o $(WAVETANK) ./cmd/wavetank
ifeq ($(shell uname -sm),Linux x86_64)
	sh cmd/libhsa/build.sh $(BUILD)/lib/wavetank
endif

build:
	@scripts/setup $@
	@$(MAKE) product

demo:
	@scripts/setup $@
	@$(MAKE) product
	@scripts/demo $(WAVETANK) examples/mandelbrot.hip $(BUILD)/demo

test-full: TAGS := -tags full
test test-full:
	@scripts/setup $@
	$(GO) test -timeout 24m $(TAGS) $(TESTFLAGS) ./...

conformance:
	@scripts/setup $@
	@$(MAKE) product >&2
	@CGO_ENABLED=0 $(GO) build -o $(BUILD)/conformance/conformance ./conformance
	@scripts/rocm-root run full $(BUILD)/conformance/conformance -wavetank "$$PWD/$(WAVETANK)" -logs $(BUILD)/conformance \
		$(if $(SAMPLE),-sample '$(SAMPLE)') $(if $(SUITES),-suites '$(SUITES)') $(if $(GPUS),-gpus '$(GPUS)') \
		$(if $(SEED),-seed '$(SEED)') $(CONFORMANCEFLAGS)

bench:
	@scripts/setup $@
	@$(MAKE) product >&2
	@$(GO) run ./bench -wavetank $(WAVETANK) $(BENCHFLAGS)

# Under sudo this takes what the user has built, since root may have no Go, and would own the files.
install: $(if $(and $(SUDO_USER),$(wildcard $(WAVETANK))),,build)
	@[ -z "$$SUDO_USER" ] || echo "Installing what make last built, which is $$($(WAVETANK) version)."
	@scripts/install $(BUILD) "$$DESTDIR$$PREFIX"

uninstall:
	@scripts/install --remove "$$DESTDIR$$PREFIX"

dist:
	@scripts/setup build
	@GOFLAGS='-trimpath -ldflags=-s' $(MAKE) product BUILD=$(BUILD)/release
	@scripts/dist $(BUILD)/release $(BUILD)/dist

fuzz:
	@scripts/fuzz '$(FUZZTIME)' '$(FUZZ)'

lint:
	$(GO) vet -tags full ./...
	$(GOLANGCI_LINT) run ./...

# One compiler for each column of the table.
options:
	CGO_ENABLED=0 $(GO) run ./cmd/wavetank options check --table internal/optiontable/options.json \
		--compiler "$$(ls /usr/lib/*/libamd_comgr.so.2)" --compiler clang-19 --compiler clang-22

generate:
	$(GO) generate ./...

clean:
	rm -rf $(BUILD)
