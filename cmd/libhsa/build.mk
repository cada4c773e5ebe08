# Builds the HSA library. Include this file from the module's root, and depend
# on $(LIBHSA). LIBHSA_DIR is the output directory. By itself:
#
#   make -f cmd/libhsa/build.mk LIBHSA_DIR=/some/dir libhsa

GO ?= go
LIBHSA_DIR ?= build/lib/wavetank

LIBHSA_FRONT := $(LIBHSA_DIR)/libhsa-runtime64.so.1
LIBHSA_CORE := $(LIBHSA_DIR)/libwavetank-core.so
LIBHSA_ALIAS := $(LIBHSA_DIR)/libhsa-runtime64.so
LIBHSA_DRIVER := $(LIBHSA_DIR)/libwavetank-driver.so
LIBHSA := $(LIBHSA_FRONT) $(LIBHSA_CORE) $(LIBHSA_ALIAS) $(LIBHSA_DRIVER)

.PHONY: libhsa libhsa-always
libhsa: $(LIBHSA)

$(LIBHSA_FRONT): $(wildcard cmd/libhsa/front/*)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -Wextra $(CFLAGS) -shared -fPIC -pthread -o $@ cmd/libhsa/front/front.c \
		-Wl,-soname,$(@F),--version-script,cmd/libhsa/front/exports.map,-z,nodelete -ldl

# Once preloaded, this answers a dlopen of the unversioned name, with the front's symbols.
$(LIBHSA_ALIAS): $(LIBHSA_FRONT)
	$(CC) $(CFLAGS) -shared -o $@ -Wl,-soname,$(@F),--no-as-needed,-rpath,'$$ORIGIN' $<

$(LIBHSA_DRIVER): cmd/libhsa/front/driver.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -O2 -Wall -Wextra $(CFLAGS) -shared -fPIC -o $@ $< -ldl

# Go knows best when the core is stale. Its generated header is of no use to anyone.
$(LIBHSA_CORE): libhsa-always
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -o $@ ./cmd/libhsa
	@rm -f $(@:.so=.h)
