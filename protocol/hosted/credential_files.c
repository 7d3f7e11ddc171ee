// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "credential_files.h"

/* One byte more than any file may have, so that an overlong one shows as such. */
#define MOST_READ	(SPDM_MAX_CHAIN + 1)

/* Returns an errno. There is no stdio here, whose buffer would keep the key. */
static int read_file(const char *name, struct spdm_blob *blob)
{
	int file = open(name, O_RDONLY | O_CLOEXEC);
	ssize_t size;
	int error;

	if (file < 0)
		return errno;
	blob->data = malloc(MOST_READ);
	size = blob->data ? read(file, (void *)blob->data, MOST_READ) : -1;
	error = size < 0 ? errno : 0;
	blob->size = error ? 0 : size;
	close(file);
	return error;
}

const char *spdm_read_credentials(struct spdm_credential_folder *folder, const char *path)
{
	memset(folder, 0, sizeof(*folder));
	for (int i = 0; i < SPDM_CREDENTIAL_COUNT; i++) {
		char name[PATH_MAX];
		int error;

		snprintf(name, sizeof(name), "%s/%s", path, spdm_credential_files[i]);
		error = read_file(name, &folder->files[i]);
		if (error && (error != ENOENT || i < SPDM_FIRST_OPTIONAL)) {
			snprintf(folder->failure, sizeof(folder->failure), "%.400s: %s", name,
				 strerror(error));
			return folder->failure;
		}
	}
	return NULL;
}

void spdm_wipe_credentials(struct spdm_credential_folder *folder)
{
	for (int i = 0; i < SPDM_CREDENTIAL_COUNT; i++) {
		void *data = (void *)folder->files[i].data;

		if (data)
			explicit_bzero(data, folder->files[i].size);
		free(data);
	}
}
