// The program tacet-display.
#include "tools/display/display.h"

int main(int argc, char **argv) {
    Error error = {};
    bool done = command_run(&display_command, nullptr, "tacet-display", argc - 1, argv + 1, &error);
    return command_exit_status(done, &error);
}
