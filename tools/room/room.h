// tacet-room: a virtual room between JACK ports, measured or simulated.
#pragma once

#include "common/acoustics/acoustics.h"
#include "common/client.h"

constexpr int ROOM_MAX_SOURCES = 64;
constexpr int ROOM_MAX_CHANNELS = 2048;
constexpr int ARRAY_CHANNELS = 4;
enum { GROUP_SRC, GROUP_SPK, GROUP_MIC, GROUP_ARRAY, GROUP_REF };
constexpr double NOISE_OFF = -200.0; // dBFS

// What is not given is NAN. An angle or distance that is given overrides x, y and z.
typedef struct {
    double x, y, z;
    double azimuth, elevation, distance; // from the array
} SourceParams;

typedef struct {
    char *room;
    List size, array_position; // three doubles each, or none
    double rt60, lead;
    int taps;
    bool array;
    List sources;        // of SourceParams
    List speakers, mics; // of Point
    double noise, fade;
    int seed;
    bool mute;
} RoomParams;

extern const Client room_client;

// From the loudspeakers to the microphones and to the references, without any loop delay.
bool room_speaker_responses(const void *params, int rate, Responses *to_mics, Responses *to_refs,
                            Error *);
