# SPDX-License-Identifier: GPL-2.0-or-later
# The programs of suites crypto and tpm, made in $(O)/bin. MBEDTLS names MbedTLS's source tree.

CC := gcc
FLAGS := -std=gnu11 -O2 -D_GNU_SOURCE
WARNINGS := -Wall -Wextra -Werror
BIN := $(O)/bin
TIMING := crypto-speed.c instruction-watch.c
HEADERS := $(wildcard *.h)

MBEDTLS_FLAGS := -I. -I$(MBEDTLS)/include -DMBEDTLS_CONFIG_FILE='<mbedtls-config.h>'
MBEDTLS_PARTS := aes aesce aesni asn1parse asn1write bignum bignum_core block_cipher chacha20 \
	chachapoly constant_time ecdh ecdsa ecp ecp_curves gcm md oid pk pk_ecc pk_wrap pkparse \
	platform_util poly1305 rsa rsa_alt_helpers sha256 sha512

.PHONY: all crypto tpm
all: crypto tpm
crypto: $(addprefix $(BIN)/crypto-speed-,openssl mbedtls mbedtls-plain)
tpm: $(BIN)/tpm-repeat

$(BIN)/tpm-repeat: tpm-repeat.c $(HEADERS) | $(BIN)
	$(CC) $(FLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

$(BIN)/crypto-speed-openssl: $(TIMING) with-openssl.c $(HEADERS) | $(BIN)
	$(CC) $(FLAGS) $(WARNINGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -lcrypto

define mbedtls_program
$(O)/$(1)/%.o: $(MBEDTLS)/library/%.c mbedtls-config.h
	@mkdir -p $$(@D)
	$(CC) $(FLAGS) $(MBEDTLS_FLAGS) $(2) $(CFLAGS) -c -o $$@ $$<

$(BIN)/crypto-speed-$(1): $(TIMING) with-mbedtls.c $(MBEDTLS_PARTS:%=$(O)/$(1)/%.o) $(HEADERS) | $(BIN)
	$(CC) $(FLAGS) $(WARNINGS) $(MBEDTLS_FLAGS) $(2) $(CFLAGS) $(LDFLAGS) -o $$@ $$(filter-out %.h,$$^)
endef
$(eval $(call mbedtls_program,mbedtls,))
$(eval $(call mbedtls_program,mbedtls-plain,-DPLAIN_C))

$(BIN):
	mkdir -p $@
