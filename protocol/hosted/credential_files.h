/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An end's credentials, read from a folder. */
#ifndef SPDM_CREDENTIAL_FILES_H
#define SPDM_CREDENTIAL_FILES_H

#include "protocol/identity.h"

struct spdm_credential_folder {
	struct spdm_blob files[SPDM_CREDENTIAL_COUNT];
	char failure[512];
};

/* Returns the cause of a failure, or NULL. Either way, wipe @folder afterwards. */
const char *spdm_read_credentials(struct spdm_credential_folder *folder, const char *path);
void spdm_wipe_credentials(struct spdm_credential_folder *folder);

#endif
