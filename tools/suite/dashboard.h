// The demo's view in the terminal, fed by the clients' OSC meters.
#pragma once

#include "common/osc/packet.h"

constexpr int DASHBOARD_WIDTH = 37;
constexpr int DASHBOARD_CLIENTS = 4;

typedef struct {
    bool terminal; // redrawn in place and in colour; otherwise plain lines
    double attenuation, azimuth, elevation;
    int64_t located; // when the last direction came, on clock_now(); 0 for never
    char state[64];
    double load[DASHBOARD_CLIENTS];
    double history[DASHBOARD_WIDTH]; // of the attenuation, oldest first
    int history_count;
    double next_mark; // seconds
} Dashboard;

// What the user can do next: a label, a command or an address, and a remark.
void dashboard_greet(Dashboard *);
void dashboard_hint(const Dashboard *, const char *label, const char *text, const char *remark);

void dashboard_hear(Dashboard *, const Request *);
// After the last drawing, the cursor is below it.
void dashboard_draw(Dashboard *, double seconds, bool last);
