/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <linux/time.h>

/* MbedTLS has variables of this name. */
#ifdef SPDM_UPSTREAM_FILE
#undef current
#endif
