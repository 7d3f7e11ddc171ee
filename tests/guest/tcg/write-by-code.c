/* Usage: write-by-code stale|live COUNT
 * Runs code on a page, and counts to COUNT in that page's data: after the code has run for the
 * last time (stale), or with that very code (live). Prints the counter's address and value. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__asm__(".pushsection .mixed, \"awx\"\n"
	".balign 4096\n"
	"count_up: incl counter(%rip); dec %edi; jnz count_up; ret\n"
	".balign 2048\n"
	"counter: .long 0\n"
	".balign 4096\n"
	".popsection");

void count_up(uint32_t times);
extern volatile uint32_t counter;

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	uint32_t count = atoi(argv[2]);

	/* The first write gives this process its own copy of the page. */
	counter = 0;
	if (!strcmp(argv[1], "live")) {
		count_up(count);
	} else {
		count_up(1);
		while (counter < count)
			counter++;
	}
	printf("%p %u\n", (void *)&counter, counter);
	return 0;
}
