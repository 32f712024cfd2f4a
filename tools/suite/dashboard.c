// The demo's view in the terminal, fed by the clients' OSC meters.
#include "tools/suite/dashboard.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define GREEN "\033[32m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"
#define LINE_END PLAIN "\033[K\n"

constexpr int DRAWN_LINES = 10;
constexpr double full_scale = 60;    // dB of attenuation
constexpr double mark_seconds = 0.5; // between plain lines, and between points of the history
static const char *const client_names[DASHBOARD_CLIENTS] = {"fmgen", "room", "anc", "localizer"};

void dashboard_greet(Dashboard *board) {
    const char *kind = getenv("TERM");
    board->terminal = isatty(STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0;
    printf(board->terminal ? "\n  " BOLD "%s" PLAIN "  %s\n  " DIM "%s" PLAIN "\n\n"
                           : "%s: %s\n%s\n",
           "Tacet", "an engine drones in a simulated room.",
           "The loudspeakers cancel it and the array finds it. Nothing plays aloud.");
}

void dashboard_hint(const Dashboard *board, const char *label, const char *text,
                    const char *remark) {
    printf(board->terminal ? "  " DIM "%-6s" PLAIN CYAN "%-52s" PLAIN DIM " %s" PLAIN "\n"
                           : "%-6s%-52s # %s\n",
           label, text, remark);
}

void dashboard_hear(Dashboard *board, const Request *message) {
    if (message->count == 0)
        return;
    const char *address = message->address;
    Argument first = message->arguments[0];
    if (strcmp(address, "/anc/attenuation") == 0)
        board->attenuation = first.number;
    if (strcmp(address, "/anc/state") == 0 && first.text)
        snprintf(board->state, sizeof board->state, "%s", first.text);
    if (strcmp(address, "/localizer/elevation") == 0)
        board->elevation = first.number;
    if (strcmp(address, "/localizer/azimuth") == 0) {
        board->azimuth = first.number;
        board->located = clock_now();
    }
    for (int i = 0; i < DASHBOARD_CLIENTS; i++) {
        AUTO_FREE char *load = text_format("/%s/load", client_names[i]);
        if (strcmp(address, load) == 0)
            board->load[i] = first.number;
    }
}

static int cell_at(double share, int cells) { return (int)lround(CLAMP(share, 0, 1) * cells); }

static void attenuation_draw(const Dashboard *board) {
    static const char *const heights[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    printf("  %-13s" GREEN, "Attenuation");
    int filled = cell_at(board->attenuation / full_scale, DASHBOARD_WIDTH);
    for (int i = 0; i < DASHBOARD_WIDTH; i++)
        fputs(i < filled ? "━" : PLAIN DIM "─", stdout);
    printf(PLAIN BOLD " %6.1f dB" PLAIN "  %s" LINE_END, board->attenuation, board->state);
    printf("  %-13s" GREEN DIM, "");
    for (int i = 0; i < board->history_count; i++)
        fputs(heights[cell_at(board->history[i] / full_scale, COUNT(heights) - 1)], stdout);
    fputs(LINE_END LINE_END, stdout);
}

// A scale from `left` degrees to their negative.
static void angle_draw(const char *label, double angle, double left, bool known) {
    printf("  %-13s", label);
    int at = known ? cell_at(0.5 - 0.5 * angle / left, DASHBOARD_WIDTH - 1) : -1;
    for (int i = 0; i < DASHBOARD_WIDTH; i++)
        fputs(i == at ? PLAIN CYAN "●" : i % 9 == 0 ? PLAIN DIM "┼" : PLAIN DIM "─", stdout);
    printf(known ? PLAIN BOLD " %+6.1f°" LINE_END : " listening" LINE_END, angle);
}

// The cursor goes back to the top, so that a client's message pushes the view down, whole.
static void view_draw(const Dashboard *board, bool known, double seconds, bool last) {
    fputs("\033[?7l\r" LINE_END, stdout);
    attenuation_draw(board);
    angle_draw("Azimuth", board->azimuth, 180, known);
    angle_draw("Elevation", board->elevation, -90, known);
    printf(LINE_END "  %-13s" DIM, "Load");
    for (int i = 0; i < DASHBOARD_CLIENTS; i++)
        printf("%s %.0f%%   ", client_names[i], 100 * board->load[i]);
    printf(LINE_END LINE_END "  " DIM "%.0f s%s" LINE_END "\033[?7h", seconds,
           last ? "" : "   Ctrl-C stops");
    if (!last)
        printf("\033[%dA", DRAWN_LINES);
}

static void line_print(const Dashboard *board, bool known, double seconds) {
    printf("%6.1f s  attenuation %5.1f dB  ", seconds, board->attenuation);
    printf(known ? "azimuth %6.1f  elevation %5.1f" : "no direction", board->azimuth,
           board->elevation);
    printf("  %s\n", board->state);
}

void dashboard_draw(Dashboard *board, double seconds, bool last) {
    bool known = board->located && clock_now() - board->located < 2000000000;
    bool marked = seconds >= board->next_mark + mark_seconds;
    if (marked) {
        board->next_mark = floor(seconds / mark_seconds) * mark_seconds;
        if (board->history_count == DASHBOARD_WIDTH)
            memmove(board->history, board->history + 1, --board->history_count * sizeof(double));
        board->history[board->history_count++] = board->attenuation;
    }
    if (board->terminal)
        view_draw(board, known, seconds, last);
    else if (marked || last)
        line_print(board, known, seconds);
    fflush(stdout);
}
