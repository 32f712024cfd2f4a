// Walks bundles, and has liblo decode and encode their messages.
#include "common/osc/packet.h"

#include <lo/lo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

constexpr uint32_t SECONDS_1900_TO_1970 = 2208988800U;
static const char bundle_mark[8] = "#bundle";

double wall_clock_now() {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static uint32_t word_read(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return ntohl(word);
}

static void word_write(char *bytes, uint32_t word) { memcpy(bytes, &(uint32_t){htonl(word)}, 4); }

// The decimal that the sender meant: 0.2, not 0.200000003, which may lie outside a range.
static double float_widen(float number) {
    char text[32];
    for (int digits = 6; digits <= 8 && number != floorf(number); digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtof(text, nullptr) == number)
            return strtod(text, nullptr);
    }
    return number;
}

// liblo's arguments are aligned to 4 bytes only, and its union to 8.
static void argument_decode(char type, const void *given, Argument *argument) {
    lo_arg number = {};
    if (strchr("ifhd", type))
        memcpy(&number, given, strchr("hd", type) ? 8 : 4);
    if (type == 's' || type == 'S')
        argument->text = given;
    else if (type == 'f')
        argument->number = float_widen(number.f);
    else if (type == 'T' || type == 'F')
        argument->number = type == 'T';
    else
        argument->number = (double)lo_hires_val((lo_type)type, &number);
}

static bool message_decode(Packet *packet, const char *bytes, size_t size, double time,
                           Error *error) {
    size_t length = strnlen(bytes, size), types_at = ROUND_UP(length + 1, 4);
    if (types_at > size || bytes[0] != '/')
        return fail_input(error, "malformed OSC packet: no address");
    if (length > MAX_ADDRESS)
        return fail_input(error, "an address has at most %d characters", MAX_ADDRESS);
    // Checked first, since liblo trusts the size that a blob states.
    const char *types = types_at < size ? bytes + types_at : ","; // the oldest senders omit them
    size_t type_count = strnlen(types, MAX(size - types_at, 1));
    for (size_t i = 1; i < type_count; i++)
        if (!strchr("ihfdTFsSNI", types[i]))
            return fail_input(error, "%s: argument %zu has type '%c', not a number or a string",
                              bytes, i, types[i]);
    lo_message message =
        types_at < size ? lo_message_deserialise((void *)bytes, size, nullptr) : lo_message_new();
    if (!message)
        return fail_input(error, "malformed OSC message to %s", bytes);

    int given = lo_message_get_argc(message), count = 0;
    Argument *arguments = memory_new(given * sizeof *arguments);
    for (int i = 0; i < given; i++)
        if (!strchr("NI", types[i + 1])) // a button's nil or impulse is no value
            argument_decode(types[i + 1], lo_message_get_argv(message)[i], &arguments[count++]);
    packet->requests = memory_resize(packet->requests, (packet->count + 1) * sizeof(Request));
    packet->requests[packet->count++] =
        (Request){bytes, arguments, count, time, types + 1, message};
    return true;
}

static bool element_decode(Packet *packet, const char *bytes, size_t size, double time, int depth,
                           Error *error) {
    if (size < 16 || memcmp(bytes, bundle_mark, sizeof bundle_mark) != 0)
        return message_decode(packet, bytes, size, time, error);
    if (depth == MAX_BUNDLE_DEPTH)
        return fail_input(error, "bundles nest at most %d deep", MAX_BUNDLE_DEPTH);
    uint32_t seconds = word_read(bytes + 8);
    if (seconds > SECONDS_1900_TO_1970)
        time = fmax(time, seconds - SECONDS_1900_TO_1970 + word_read(bytes + 12) * 0x1p-32);
    for (size_t at = 16, length; at < size; at += 4 + length) {
        if (size - at < 4 || (length = word_read(bytes + at)) > size - at - 4 || length % 4)
            return fail_input(error, "malformed OSC bundle: an element has the wrong size");
        if (!element_decode(packet, bytes + at + 4, length, time, depth + 1, error))
            return false;
    }
    return true;
}

bool packet_decode(Packet *packet, const char *bytes, size_t size, Error *error) {
    *packet = (Packet){};
    if (element_decode(packet, bytes, size, 0, 0, error))
        return true;
    packet_free(packet);
    return false;
}

void packet_free(Packet *packet) {
    for (int i = 0; i < packet->count; i++) {
        free((void *)packet->requests[i].arguments);
        lo_message_free(packet->requests[i].message);
    }
    free(packet->requests);
    *packet = (Packet){};
}

static size_t message_write(char *bytes, size_t room, const char *name, const Message *message) {
    AUTO_FREE char *address = message->address[0] == '/'
                                  ? text_format("%s", message->address)
                                  : text_format("/%s/%s", name, message->address);
    lo_message built = lo_message_new();
    for (int i = 0; message->types && message->types[i]; i++)
        if (message->types[i] == 'i')
            lo_message_add_int32(built, message->fields[i].i);
        else if (message->types[i] == 'f')
            lo_message_add_float(built, message->fields[i].f);
        else
            lo_message_add_string(built, message->fields[i].s);
    for (int i = 0; i < MIN(message->float_count, MAX_MESSAGE_FLOATS); i++)
        lo_message_add_float(built, message->floats[i]);
    size_t size = 0;
    if (lo_message_length(built, address) <= room)
        lo_message_serialise(built, address, bytes, &size);
    lo_message_free(built);
    return size;
}

size_t message_encode(char bytes[MAX_DATAGRAM], const char *name, const Message *message) {
    return message_write(bytes, MAX_DATAGRAM, name, message);
}

size_t bundle_encode(char bytes[MAX_DATAGRAM], const char *name, double time,
                     const Message *messages, int count) {
    memcpy(bytes, bundle_mark, sizeof bundle_mark);
    word_write(bytes + 8, time > 0 ? (uint32_t)time + SECONDS_1900_TO_1970 : 0);
    word_write(bytes + 12, time > 0 ? (uint32_t)((time - floor(time)) * 0x1p32) : 1);
    size_t size = 16;
    for (int i = 0; i < count; i++) {
        size_t room = MAX_DATAGRAM - MIN(size + 4, MAX_DATAGRAM);
        size_t length = message_write(bytes + size + 4, room, name, &messages[i]);
        if (!length)
            return 0;
        word_write(bytes + size, length);
        size += 4 + length;
    }
    return size;
}
