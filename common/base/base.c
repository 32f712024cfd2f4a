// Errors, small allocations and the clock.
#include "common/base/base.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void free_pointee(void *pointer) { free(*(void **)pointer); }

static void *or_abort(void *memory) {
    if (!memory) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        abort();
    }
    return memory;
}

void *memory_new(size_t bytes) { return or_abort(calloc(1, MAX(bytes, 1))); }

void *memory_resize(void *memory, size_t bytes) { return or_abort(realloc(memory, MAX(bytes, 1))); }

static char *text_format_list(const char *format, va_list arguments) {
    char *text = nullptr;
    return or_abort(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

// Declares `char *text`, formatted from the function's variable arguments.
#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    char *(text) = text_format_list(format, arguments);                                            \
    va_end(arguments)

char *text_format(const char *format, ...) {
    FORMATTED(text, format);
    return text;
}

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    FORMATTED(text, format);
    error->kind = kind;
    snprintf(error->text, sizeof error->text, "%s", text);
    free(text);
}

void error_prepend(Error *error, const char *format, ...) {
    FORMATTED(context, format);
    error_set(error, error->kind, "%s: %s", context, error->text);
    free(context);
}

void say(const char *format, ...) {
    FORMATTED(text, format);
    for (char *c = text; *c; c++) // it may quote a file or a sender, who must not steer a terminal
        if ((unsigned char)*c < ' ' && *c != '\n')
            *c = '?';
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
    free(text);
}

int64_t clock_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void clock_sleep(double seconds) {
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, nullptr);
}
