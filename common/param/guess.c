// Ranks names by their edit distance.
#include "common/param/guess.h"

#include <ctype.h>
#include <string.h>

constexpr int LONGEST_NAME = 48;

static int letter_fold(char letter) { return letter == '-' ? '_' : tolower((unsigned char)letter); }

// Insertions, deletions and replacements, whatever the case.
static int edit_distance(const char *a, const char *b) {
    int row[LONGEST_NAME + 1], length = (int)strnlen(b, LONGEST_NAME);
    for (int j = 0; j <= LONGEST_NAME; j++)
        row[j] = j;
    for (int i = 0; a[i] && i < LONGEST_NAME; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (letter_fold(a[i]) != letter_fold(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void guess_offer(Guess *guess, const char *name) {
    int distance = edit_distance(guess->typed, name), allowed = 1 + ((int)strlen(name) + 2) / 5;
    allowed = MIN(allowed, (int)strlen(guess->typed) / 2); // or a short word is near to anything
    if (strlen(guess->typed) >= 3 && (strstr(name, guess->typed) || strstr(guess->typed, name)))
        distance = MIN(distance, allowed);
    if (distance <= allowed && (!guess->best || distance < guess->distance))
        *guess = (Guess){guess->typed, name, distance};
}

void guess_offer_table(Guess *guess, const ParamTable *table) {
    for (int i = 0; i < table->count; i++)
        guess_offer(guess, table->rows[i].name);
}
