// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: tpm-repeat DEVICE MILLISECONDS:COMMAND...
 *
 * Sends each TPM 2.0 command, given in hex, once. If that succeeds it repeats the command for
 * that long. Prints "COUNT NANOSECONDS RESPONSE" for the repetitions and the last response.
 * "hhhhhhhh" in a command stands for the handle that TPM2_CreatePrimary last returned.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"

#define LARGEST_MESSAGE	4096
#define CODE_OFFSET	6
#define HEADER_SIZE	10
#define HANDLE_SIZE	4
#define HANDLE_MARK	"hhhhhhhh"

struct message {
	uint8_t bytes[LARGEST_MESSAGE];
	ssize_t size;
};

static const uint8_t success[] = { 0, 0, 0, 0 }, create_primary[] = { 0, 0, 0x01, 0x31 };
static uint8_t handle[HANDLE_SIZE];

static bool has_code(const struct message *message, const uint8_t *code)
{
	return !memcmp(message->bytes + CODE_OFFSET, code, HEADER_SIZE - CODE_OFFSET);
}

static void parse_command(const char *hex, struct message *command)
{
	for (command->size = 0; *hex;) {
		uint8_t *next = command->bytes + command->size;

		if (command->size + HANDLE_SIZE > LARGEST_MESSAGE)
			errx(EXIT_FAILURE, "a command is too long");
		if (!strncmp(hex, HANDLE_MARK, strlen(HANDLE_MARK))) {
			memcpy(next, handle, HANDLE_SIZE);
			command->size += HANDLE_SIZE;
			hex += strlen(HANDLE_MARK);
		} else if (hex[1] && sscanf(hex, "%2" SCNx8, next) == 1) {
			command->size++;
			hex += 2;
		} else {
			errx(EXIT_FAILURE, "a command is not in hex");
		}
	}
}

static bool exchange(int device, const struct message *command, struct message *response)
{
	if (write(device, command->bytes, command->size) != command->size)
		err(EXIT_FAILURE, "the TPM took no command");
	response->size = read(device, response->bytes, sizeof(response->bytes));
	if (response->size < HEADER_SIZE)
		errx(EXIT_FAILURE, "the TPM gave no response");
	return has_code(response, success);
}

static void run_task(int device, const char *task)
{
	struct message command, response;
	uint64_t count = 0, elapsed = 0, start;
	char *hex;
	uint64_t duration = strtoull(task, &hex, 10) * NS_PER_MS;
	bool succeeded;

	if (*hex != ':')
		errx(EXIT_FAILURE, "a task is MILLISECONDS:COMMAND");
	parse_command(hex + 1, &command);
	succeeded = exchange(device, &command, &response);
	if (succeeded && has_code(&command, create_primary))
		memcpy(handle, response.bytes + HEADER_SIZE, HANDLE_SIZE);
	for (start = now_ns(); succeeded && elapsed < duration; count++) {
		succeeded = exchange(device, &command, &response);
		elapsed = now_ns() - start;
	}
	printf("%" PRIu64 " %" PRIu64 " ", count, elapsed);
	for (ssize_t i = 0; i < response.size; i++)
		printf("%02x", response.bytes[i]);
	printf("\n");
}

int main(int count, char **arguments)
{
	int device;

	if (count < 2)
		errx(EXIT_FAILURE, "give DEVICE, then the tasks");
	device = open(arguments[1], O_RDWR | O_NOCTTY);
	if (device < 0)
		err(EXIT_FAILURE, "%s", arguments[1]);
	for (int i = 2; i < count; i++)
		run_task(device, arguments[i]);
	return EXIT_SUCCESS;
}
