// Reads a file up to a limit, and has iconv check and convert it.
#include "common/io/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *bytes_read(FILE *file, size_t most, size_t *size) {
    char *bytes = nullptr;
    for (size_t room = 1 << 16; !bytes || (!feof(file) && !ferror(file) && *size <= most);
         room *= 2) {
        bytes = memory_resize(bytes, room + 1);
        *size += fread(bytes + *size, 1, room - *size, file);
    }
    bytes[*size] = '\0';
    return bytes;
}

// nullptr unless the bytes are text in that encoding.
static char *text_decode(char *bytes, size_t size, const char *encoding) {
    size_t room = 3 * size;
    char *text = memory_new(room + 1), *end = text;
    iconv_t decoder = iconv_open("UTF-8", encoding);
    bool whole = iconv(decoder, &bytes, &size, &end, &room) != (size_t)-1;
    iconv_close(decoder);
    if (whole && text + strlen(text) == end)
        return text;
    free(text);
    return nullptr;
}

char *file_read_text(const char *path, size_t most_bytes, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file) {
        error_set(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
        return nullptr;
    }
    size_t size = 0;
    AUTO_FREE char *bytes = bytes_read(file, most_bytes, &size);
    int cause = ferror(file) ? errno : 0;
    fclose(file);

    bool wide = strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0;
    size_t mark = strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    char *text = nullptr;
    if (cause)
        error_set(error, ERROR_INPUT, "%s: %s", path, strerror(cause));
    else if (size > most_bytes)
        error_set(error, ERROR_INPUT, "%s: larger than the limit of %zu kB", path,
                  most_bytes >> 10);
    else if (!(text = text_decode(bytes + mark, size - mark, wide ? "UTF-16" : "UTF-8")))
        error_set(error, ERROR_INPUT, "%s: %s", path,
                  !wide && strlen(bytes) < size ? "not a text file"
                                                : "not UTF-8 text; save it as UTF-8");
    return text;
}
