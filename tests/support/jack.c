// Live tests: a private JACK server, and a client of the tests' own that steers it.
#include "tests/support/jack.h"

#include "common/live/libjack.h"
#include "tools/suite/dummy.h"
#include "tools/suite/sandbox.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST_PORTS = 4096;

static Dummy dummy;
static jack_client_t *client;
static atomic_llong frames_done, cycles_done;
static atomic_int period_seen;
static atomic_bool freewheeling;
static _Atomic double stall_seconds;
static _Atomic(jack_port_t *) announced[MOST_PORTS]; // by id

// Before any thread or socket exists. A tool that watches the test from outside may need it off.
__attribute__((constructor)) static void server_isolate() {
    if (!getenv("TACET_TEST_NO_SANDBOX"))
        sandbox_enter(true);
}

bool server_is_isolated() { return sandbox_entered(); }

static int cycle_count(jack_nframes_t frames, void *) {
    double stall = atomic_exchange(&stall_seconds, 0);
    if (stall > 0)
        clock_sleep(stall);
    period_seen = (int)frames;
    frames_done += frames;
    cycles_done++;
    return 0;
}

static void freewheel_note(int on, void *) { freewheeling = on; }

static void port_note(jack_port_id_t id, int present, void *) {
    announced[id % MOST_PORTS] = present ? jack_port_by_id(client, id) : nullptr;
}

// JACK2 announces a port once its client is in the graph. It accepts a connection a moment sooner,
// but that stalls a synchronous server for seconds.
static bool port_runs(const char *name) {
    jack_port_t *port = jack_port_by_name(client, name);
    for (int id = 0; port && id < MOST_PORTS; id++)
        if (announced[id] == port)
            return true;
    return port && (strncmp(name, "system:", 7) == 0 || server_is_pipewire());
}

// A change to the graph takes effect at the start of a cycle.
static void cycles_await() {
    long long target = cycles_done + 3;
    await_true(cycles_done >= target);
}

void server_start(int rate, int period) { server_start_large(rate, period, 512); }

void server_start_large(int rate, int period, int ports) {
    if (client)
        server_stop();
    assert_ok(dummy_start(&dummy, (DummyFormat){rate, period, ports}, &error));
    frames_done = 0;
    freewheeling = false;
    memset(announced, 0, sizeof announced);
    client = libjack_join("test", nullptr, nullptr);
    assert_non_null(client);
    jack_set_process_callback(client, cycle_count, nullptr);
    jack_set_freewheel_callback(client, freewheel_note, nullptr);
    jack_set_port_registration_callback(client, port_note, nullptr);
    assert_int_equal(jack_activate(client), 0);
    cycles_await();
}

void server_leave(jack_client_t *leaving) {
    if (child_running(&dummy.server) || !server_is_pipewire())
        libjack_leave(leaving, nullptr, 0);
}

void server_stop() {
    // JACK2 hangs if freewheel ends after a connected client has left.
    if (freewheeling && child_running(&dummy.server))
        server_kill();
    program_stop_all();
    probe_close_all();
    osc_close_all();
    if (client)
        server_leave(client);
    client = nullptr;
    dummy_stop(&dummy);
}

int server_teardown(void **) {
    server_stop();
    return 0;
}

void server_end(int signal) {
    assert_true(child_running(&dummy.server));
    kill(dummy.server.id, signal);
    assert_true(child_wait(&dummy.server, 60));
}

void server_kill() { server_end(SIGKILL); }

bool server_is_pipewire() { return libjack_is_pipewire(); }

jack_client_t *server_client() { return client; }

bool server_has_port(const char *port) { return jack_port_by_name(client, port) != nullptr; }

bool server_connected(const char *from, const char *to) {
    jack_port_t *port = jack_port_by_name(client, from);
    return port && server_has_port(to) && jack_port_connected_to(port, to);
}

static bool connection_make(const char *from, const char *to) {
    return port_runs(from) && port_runs(to) &&
           (server_connected(from, to) || jack_connect(client, from, to) == 0);
}

// Names the ports if the wait fails.
static void ports_await(bool (*ready)(const char *, const char *), const char *from,
                        const char *to) {
    for (int tries = 0; !ready(from, to); tries++, clock_sleep(0.005))
        if (tries > 6000)
            check_fail(__FILE__, __LINE__, "waited in vain for %s %s", from, to);
}

static bool port_exists(const char *port, const char *) { return server_has_port(port); }

void server_await_port(const char *port) { ports_await(port_exists, port, "to appear"); }

void server_await_connection(const char *from, const char *to) {
    ports_await(server_connected, from, to);
}

void server_connect(const char *from, const char *to) {
    ports_await(connection_make, from, to);
    cycles_await();
}

void server_connect_all(const char *from, const char *to, int count) {
    for (int i = 1; i <= count; i++)
        ports_await(connection_make, test_format("%s%d", from, i), test_format("%s%d", to, i));
    cycles_await();
}

void server_disconnect(const char *from, const char *to) {
    assert_int_equal(jack_disconnect(client, from, to), 0);
    cycles_await();
}

void server_freewheel(bool on) {
    if (server_is_pipewire())
        return;
    assert_int_equal(jack_set_freewheel(client, on), 0);
    await_true(freewheeling == on);
    cycles_await();
}

void server_set_period(int period) {
    assert_int_equal(jack_set_buffer_size(client, period), 0);
    await_true(period_seen == period);
    cycles_await();
}

double server_time() { return (double)frames_done / jack_get_sample_rate(client); }

void server_wait(double seconds) {
    double end = server_time() + seconds;
    while (server_time() < end) {
        long long cycle = cycles_done;
        await_true(cycles_done > cycle);
    }
}

void server_stall(double seconds) {
    stall_seconds = seconds;
    cycles_await();
}
