/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The little of the C library that libspdm and MbedTLS use, in the kernel's
 * terms. The other headers here only lead to this one.
 */
#ifndef SPDM_KERNEL_LIBC_H
#define SPDM_KERNEL_LIBC_H

#include <linux/limits.h>
#include <linux/sprintf.h>
#include <linux/stdarg.h>
#include <linux/stddef.h>
#include <linux/string.h>
#include <linux/types.h>

/* MbedTLS tests these in #if, where the kernel's casts will not do. */
#undef INT_MAX
#undef UINT_MAX
#undef SIZE_MAX
#define INT_MAX		__INT_MAX__
#define UINT_MAX	__UINT32_MAX__
#define SIZE_MAX	__SIZE_MAX__

#define CHAR_BIT	__CHAR_BIT__
#define UINT8_MAX	__UINT8_MAX__
#define UINT16_MAX	__UINT16_MAX__
#define UINT32_MAX	__UINT32_MAX__
#define UINT64_MAX	__UINT64_MAX__
#define INT32_MAX	__INT32_MAX__

#endif
