// The display's options, and its run from start to stop.
#include "tools/display/display.h"

#include "common/base/interrupt.h"
#include "tools/display/web.h"

static const Param rows[] = {
    ROW_INT(DisplayOptions, http_port, START, 9310, 0, 65534, nullptr,
            "Port of the page; OSCQuery takes the next one. 0 takes any free ports"),
    ROW_TEXT(DisplayOptions, http_bind, START,
             "Address on which the page and OSCQuery listen. Whoever reaches it can control the "
             "clients",
             .text = "127.0.0.1"),
    ROW_TEXTS(DisplayOptions, allow_host, START,
              "A further host name by which browsers may ask for the page"),
    ROW_INT(DisplayOptions, osc_port, START, 9309, 0, 65535, nullptr,
            "Port on which the clients are heard; 0 takes any free one"),
    ROW_TEXT(DisplayOptions, osc_bind, START, "Address on which the clients are heard",
             .text = "127.0.0.1"),
    ROW_TEXTS(DisplayOptions, client, START, "HOST:PORT of a client to show"),
    ROW_BOOL(DisplayOptions, discover, START, true,
             "Look for clients on this machine's standard ports, 9301 to 9304"),
};

static bool display_run(const Invocation *invocation, Error *error) {
    Hub *hub = hub_open(invocation->options, error);
    Web *web = hub ? web_open(invocation->options, hub, error) : nullptr;
    if (!web) {
        hub_close(hub);
        return false;
    }
    say("hearing OSC on port %d; OSCQuery is on port %d", hub_report_port(hub),
        web_query_port(web));
    puts(web_address(web));
    fflush(stdout);
    while (!interrupted())
        hub_serve(hub);
    hub_unsubscribe(hub);
    return true;
}

const Command display_command = {
    .name = "display",
    .summary = "Shows and controls the running clients on a web page, and serves OSCQuery",
    .options = PARAM_TABLE(DisplayOptions, rows),
    .run = display_run,
};
