// Reads a fault's description and decides which launches it strikes.
#include "tests/gpu/emulator/faults.h"

#include "tests/gpu/emulator/threads.h"

#include <stdlib.h>
#include <string.h>

static bool word_is(const char *word, const char *name) {
    return strncmp(word, name, strlen(name)) == 0;
}

Faults faults_parse(const char *words) {
    Faults faults = {.memory = 4e9};
    for (const char *word = words; *(word += strspn(word, " ,")); word += strcspn(word, " ,")) {
        const char *end = word + strcspn(word, " ,=");
        double value = *end == '=' ? strtod(end + 1, nullptr) : 0;
        if (word_is(word, "no-driver"))
            faults.no_driver = true;
        else if (word_is(word, "shared"))
            faults.shared = true;
        else if (word_is(word, "lose"))
            faults.lose = true;
        else if (word_is(word, "memory="))
            faults.memory = value;
        else if (word_is(word, "stall="))
            faults.stall = value;
        else if (word_is(word, "after="))
            faults.after = value;
        else if (word_is(word, "every="))
            faults.every = value;
        else
            emulator_abort("unknown fault \"%s\"", word);
    }
    return faults;
}

int64_t faults_strike(Faults *faults) {
    int64_t since = faults->launches++ - (int64_t)faults->after, every = (int64_t)faults->every;
    if (since < 0 || (every ? since % every : since))
        return 0;
    faults->lost |= faults->lose;
    return (int64_t)(faults->stall * 1e6);
}
