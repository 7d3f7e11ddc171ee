/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "library.h"

/* Repeats @work, and prints in JSON how many of each kind were among the instructions seen. */
bool watch_instructions(operation *work);
