// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Direct disk requests that cost the same in every boot. The kernel merges
 * those of dd's pages that happen to be neighbours, which moves its count of
 * instructions by a few percent. This buffer is one page, mapped many times.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE	4096

static char *scattered_buffer(size_t size)
{
	char *buffer = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int page = memfd_create("page", 0);

	if (buffer == MAP_FAILED || page < 0 || ftruncate(page, PAGE))
		err(1, "cannot make the buffer");
	for (size_t at = 0; at < size; at += PAGE)
		if (mmap(buffer + at, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
			 page, 0) == MAP_FAILED)
			err(1, "cannot map the buffer");
	return buffer;
}

int main(int argc, char **argv)
{
	if (argc != 5 || (strcmp(argv[1], "read") && strcmp(argv[1], "write")))
		errx(2, "usage: direct-requests read|write DISK KIB COUNT");

	int writes = !strcmp(argv[1], "write");
	ssize_t size = atol(argv[3]) * 1024;
	char *buffer = scattered_buffer(size);
	int disk = open(argv[2], O_RDWR | O_DIRECT);

	if (disk < 0)
		err(1, "%s", argv[2]);
	for (long left = atol(argv[4]); left > 0; left--) {
		ssize_t moved = writes ? write(disk, buffer, size) : read(disk, buffer, size);

		if (moved < 0)
			err(1, "%s", argv[2]);
		if (moved < size)
			errx(1, "%s ends too soon", argv[2]);
	}
	return 0;
}
