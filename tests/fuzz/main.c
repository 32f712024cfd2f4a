// Hands each input to the chosen target, in a world where nothing is sent and nothing waits.
#include "common/osc/udp.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

static int64_t now;

// The linker puts these in place of the real ones.
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*)
typeof(udp_send) __wrap_udp_send;
typeof(clock_now) __wrap_clock_now;
typeof(clock_sleep) __wrap_clock_sleep;
void __wrap_udp_send(int socket, const Peer *peer, const void *bytes, size_t size) {}
int64_t __wrap_clock_now() { return now += 1000; }
void __wrap_clock_sleep(double seconds) { now += (int64_t)(1e9 * MAX(seconds, 0.25)); }
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*)

char *line_take(char **bytes, size_t *size, size_t *length) {
    char *line = *bytes, *end = line ? memchr(line, '\n', *size) : nullptr;
    *length = end ? (size_t)(end - line) : *size;
    *size -= *length + (end != nullptr);
    *bytes = end ? end + 1 : nullptr;
    if (end)
        *end = '\0';
    return line;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size);
int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    static const struct {
        const char *name;
        Target *run;
    } targets[] = {
        {"preset", fuzz_preset}, {"rig", fuzz_rig},         {"options", fuzz_options},
        {"csv", fuzz_csv},       {"table", fuzz_table},     {"calibration", fuzz_calibration},
        {"filter", fuzz_filter}, {"folder", fuzz_folder},   {"osc", fuzz_osc},
        {"client", fuzz_client}, {"browser", fuzz_browser},
    };
    static Target *chosen;
    const char *name = getenv("TACET_FUZZ");
    for (int i = 0; name && !chosen && i < COUNT(targets); i++)
        chosen = strcmp(name, targets[i].name) == 0 ? targets[i].run : nullptr;
    assert(chosen);
    AUTO_FREE char *copy = memcpy(memory_new(size + 1), bytes, size);
    chosen(copy, size);
    return 0;
}
