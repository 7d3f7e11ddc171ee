// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No library says which of its implementations it chose, so this looks at the instructions that
 * run. A timer interrupts the work. On x86 the trap flag then steps through a burst of them,
 * because an emulator takes interrupts only between blocks. Arm has no such flag.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#include "instruction-watch.h"

#define INSTRUCTIONS	2000
#define PAUSE_US	200

enum kind { OTHER, SIMD, AES, WIDE_AES, CARRYLESS, SHA, WIDE_MULTIPLY, VECTOR_MULTIPLY, KINDS };

static volatile sig_atomic_t counts[KINDS], seen;

static void interrupt_soon(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = PAUSE_US }, NULL);
}

#if defined(__x86_64__)

#define BURST		40
#define TRAP_FLAG	0x100

static const char *const names[KINDS] = {
	"other", "SIMD", "AES-NI", "VAES", "CLMUL", "SHA-NI", "ADX", "IFMA",
};

enum map { MAP_0F = 1, MAP_0F38, MAP_0F3A };
enum encoding { LEGACY, VEX_128, VEX_256, EVEX };

static enum kind kind_of_opcode(enum encoding encoding, enum map map, uint8_t opcode)
{
	if (map == MAP_0F38 && opcode >= 0xdc && opcode <= 0xdf)
		return encoding >= VEX_256 ? WIDE_AES : AES;
	if (map == MAP_0F3A && opcode == 0x44)
		return CARRYLESS;
	if (encoding != EVEX && ((map == MAP_0F38 && opcode >= 0xc8 && opcode <= 0xcd) ||
				 (map == MAP_0F3A && opcode == 0xcc)))
		return SHA;
	/* MULX, ADCX and ADOX. */
	if (map == MAP_0F38 && opcode == 0xf6)
		return WIDE_MULTIPLY;
	if (map == MAP_0F38 && (opcode == 0xb4 || opcode == 0xb5))
		return VECTOR_MULTIPLY;
	/* From there on, the longer maps hold integer instructions. */
	return map != MAP_0F && opcode >= 0xf0 ? OTHER : SIMD;
}

static enum kind kind_of(const uint8_t *code)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3 };

	while (memchr(prefixes, *code, sizeof(prefixes)) || (*code & 0xf0) == 0x40)
		code++;
	switch (*code) {
	case 0x62:
		return kind_of_opcode(EVEX, code[1] & 7, code[4]);
	case 0xc4:
		return kind_of_opcode(code[2] & 4 ? VEX_256 : VEX_128, code[1] & 0x1f, code[3]);
	case 0xc5:
		return SIMD;
	case 0x0f:
		if (code[1] == 0x38 || code[1] == 0x3a)
			return kind_of_opcode(LEGACY, code[1] == 0x38 ? MAP_0F38 : MAP_0F3A, code[2]);
		/* SSE's arithmetic and shuffles. Its plain moves say nothing of an algorithm. */
		return code[1] >= 0xd0 || (code[1] >= 0x50 && code[1] <= 0x76 && code[1] != 0x6f) ?
		       SIMD : OTHER;
	default:
		return OTHER;
	}
}

static void look(void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	counts[kind_of((const uint8_t *)registers[REG_RIP])]++;
	if (++seen % BURST) {
		registers[REG_EFL] |= TRAP_FLAG;
	} else {
		registers[REG_EFL] &= ~TRAP_FLAG;
		if (seen < INSTRUCTIONS)
			interrupt_soon();
	}
}

#elif defined(__aarch64__)

static const char *const names[KINDS] = {
	[OTHER] = "other", [SIMD] = "SIMD", [AES] = "AES", [CARRYLESS] = "PMULL", [SHA] = "SHA2",
};

static enum kind kind_of(uint32_t code)
{
	if ((code & 0xffffcc00) == 0x4e284800)
		return AES;
	if ((code & 0xbfe0fc00) == 0x0ee0e000)
		return CARRYLESS;
	if ((code & 0xffe08c00) == 0x5e000000 || (code & 0xffffcc00) == 0x5e280800 ||
	    (code & 0xffe0f000) == 0xce608000)
		return SHA;
	return (code & 0x0e000000) == 0x0e000000 ? SIMD : OTHER;
}

static void look(void *context)
{
	counts[kind_of(*(const uint32_t *)((ucontext_t *)context)->uc_mcontext.pc)]++;
	if (++seen < INSTRUCTIONS)
		interrupt_soon();
}

#else

static const char *const names[KINDS];

static void look(void *context)
{
	(void)context;
	seen = INSTRUCTIONS;
}

#endif

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	look(context);
}

bool watch_instructions(operation *work)
{
	struct sigaction action = { .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART };
	const char *separator = "";

	/* glibc blocks all signals in its first getrandom(), and a blocked trap kills. */
	if (!work())
		return false;
	/* Or the next alarm could arrive inside the handler, and step through that. */
	sigaddset(&action.sa_mask, SIGALRM);
	sigaction(SIGALRM, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
	seen = 0;
	for (int kind = 0; kind < KINDS; kind++)
		counts[kind] = 0;
	interrupt_soon();
	while (seen < INSTRUCTIONS)
		if (!work())
			return false;

	printf("{\"instructions\": {");
	for (int kind = 0; kind < KINDS; kind++) {
		if (counts[kind]) {
			printf("%s\"%s\": %d", separator, names[kind], counts[kind]);
			separator = ", ";
		}
	}
	printf("}}\n");
	return true;
}
