// Starts and wires the clients, at sizes that leave time for a browser.
#include "tests/display/scene.h"

#define ROOM_OPTIONS "--rt60 0 --noise -90"

constexpr int RATE = 16000;
constexpr int PERIOD = 256;
constexpr int SPEAKERS = 4;
constexpr int MICS = 2;
constexpr int ARRAY_CHANNELS = 4;

Player player_start(const char *name, const char *command) {
    int port = osc_free_port();
    program_start("%s --name %s --osc-port %d --backend cpu", command, name, port);
    Player player = {port, osc_open(port)};
    osc_query(player.osc, test_format("/%s/backend_used", name));
    return player;
}

void scene_start(Player *fmgen, Player *room) {
    server_start(RATE, PERIOD);
    *fmgen = player_start("fmgen", "tacet-fmgen noise");
    *room = player_start("room", "tacet-room " ROOM_OPTIONS);
    server_connect("fmgen:out_1", "room:src_1");
}

Player scene_add_localizer() {
    Player localizer = player_start("localizer", "tacet-localizer");
    server_connect_all("room:array_", "localizer:in_", ARRAY_CHANNELS);
    return localizer;
}

Player scene_add_anc() {
    const char *paths = test_scratch("paths");
    assert_int_equal(
        test_run("tacet-room export " ROOM_OPTIONS " --rate %d --output '%s'", RATE, paths).status,
        0);
    Player anc = player_start(
        "anc", test_format("tacet-anc --paths '%s' --path-delay %d --taps 1024", paths, PERIOD));
    server_connect("room:ref_1", "anc:ref_1");
    server_connect_all("room:mic_", "anc:err_", MICS);
    server_connect_all("anc:out_", "room:spk_", SPEAKERS);
    return anc;
}
