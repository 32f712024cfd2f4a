// What every file needs: small macros, errors, and the clock.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Marks a function that never allocates, locks, prints, touches a file or waits without a deadline.
#define REALTIME

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))
#define ROUND_UP(a, b) (CEIL_DIV(a, b) * (b))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

// Frees a malloc'd pointer when it goes out of scope.
#define AUTO_FREE __attribute__((cleanup(free_pointee)))
void free_pointee(void *pointer);

// The values are exit statuses.
typedef enum { ERROR_NONE, ERROR_SYSTEM, ERROR_INPUT } ErrorKind;

typedef struct {
    ErrorKind kind;
    char text[1024];
} Error;

void error_set(Error *, ErrorKind, const char *format, ...) PRINTF_LIKE(3);
void error_prepend(Error *, const char *format, ...) PRINTF_LIKE(2); // adds "CONTEXT: "

// These are all false, for `return fail_input(error, ...)`.
#define fail_input(error, ...) (error_set(error, ERROR_INPUT, __VA_ARGS__), false)
#define fail_system(error, ...) (error_set(error, ERROR_SYSTEM, __VA_ARGS__), false)
#define fail_within(error, ...) (error_prepend(error, __VA_ARGS__), false)

// One line on standard error, after the program's name.
void say(const char *format, ...) PRINTF_LIKE(1);

// For small allocations, whose failure nothing could survive: these never return nullptr.
void *memory_new(size_t bytes) __attribute__((returns_nonnull, malloc)); // zeroed
void *memory_resize(void *, size_t bytes) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull, malloc));

constexpr int64_t NO_DEADLINE = INT64_MAX;
int64_t clock_now() REALTIME; // monotonic nanoseconds
void clock_sleep(double seconds);
