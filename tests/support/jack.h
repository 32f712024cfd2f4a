// Live tests: a private JACK server, and the built programs running against it.
//
//     static void test_something(void **state) {
//         server_start(48000, 256);
//         Program *fmgen = program_start("tacet-fmgen engine --osc-port %d", osc_free_port());
//         Probe *probe = probe_open("probe", 1, 0);
//         server_connect("fmgen:out_1", "probe:in_1");
//         const Recording *heard = probe_run(probe, nullptr, 0.5);
//         assert_int_equal(program_stop(fmgen).status, 0);
//     }
//     TEST_MAIN(LIVE_TEST(test_something))
//
// Where the system allows it, a test program that starts a server has its own /dev/shm and its own
// loopback network. Run under `pw-jack`, it gets a private PipeWire in place of jackd.
// Whatever goes wrong in here fails the test, and every wait is bounded.
#pragma once

#include "tests/support/osc.h"
#include "tests/support/probe.h"
#include "tests/support/program.h"

// Stops the programs, the probes and the server after the test, even a failed one.
#define LIVE_TEST(function) cmocka_unit_test_teardown(function, server_teardown)
int server_teardown(void **state);

// A synchronous dummy server, which programs find through their environment. It has the ports
// system:capture_1..2 and system:playback_1..2 (jackd only), and room for 512 in all.
void server_start(int rate, int period);
void server_start_large(int rate, int period, int ports);
void server_stop();          // what server_teardown does
void server_kill();          // the server dies under its clients
void server_end(int signal); // likewise, by any signal
bool server_is_pipewire();
bool server_is_isolated(); // this program has its own /dev/shm and network

// The tests' own client, a jack_client_t, for whatever else they ask of libjack.
struct _jack_client *server_client();
// Closes any client, unless it is a dead PipeWire's, whose libjack would crash.
void server_leave(struct _jack_client *);

// Ports go by full name, such as "anc:out_1".
bool server_has_port(const char *port);
void server_await_port(const char *port);
bool server_connected(const char *from, const char *to);
void server_await_connection(const char *from, const char *to);
// Waits until both ports exist and their clients are running, and then until audio flows.
void server_connect(const char *from, const char *to);
// FROM1 to TO1, FROM2 to TO2, ...: server_connect_all("room:mic_", "anc:err_", 7).
void server_connect_all(const char *from, const char *to, int count);
void server_disconnect(const char *from, const char *to);

// Each returns once the change has taken effect. PipeWire stays in real time, since freewheel stops
// the graph in its version 0.3.65.
void server_freewheel(bool on);
void server_set_period(int period);

// Seconds of audio processed since the start, and a wait of at least so many more. In freewheel
// the graph runs on meanwhile: for an exact length, record with a probe.
double server_time();
void server_wait(double seconds);
// Holds up one cycle, so that the server runs late and skips frames.
void server_stall(double seconds);
