// Runs a sounder over the ports of tacet-anc, judges its channels, and cuts its responses into
// paths.
#include "clients/anc/measure/identifier.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr double FEEDBACK_SNR = 6; // dB; a feedback path below this is taken for noise
constexpr double CROSSTALK = 1e-6; // of the strongest path's energy

struct Identifier {
    IdentifyPlan plan;
    Sounder *sounder;
    const Findings *findings;
    int inputs, length, feedback_length;
};

Identifier *identifier_create(const IdentifyPlan *plan, Error *error) {
    if (!sounder_level_check(plan->level, plan->limit, error))
        return nullptr;
    if (plan->length && plan->length <= plan->period) {
        error_set(error, ERROR_INPUT, "a length of %d taps ends within the loop delay of %d",
                  plan->length, plan->period);
        return nullptr;
    }
    SounderPlan sounding = {
        .rate = plan->rate,
        .period = plan->period,
        .inputs = plan->refs + plan->mics + plan->virtual_mics,
        .outputs = plan->speakers,
        .optional_inputs = plan->refs,
        .level = plan->level,
        .kind = plan->signal,
        .seconds = plan->seconds > 0 ? plan->seconds : SOUNDER_SECONDS,
        .repeats = plan->repeats ? plan->repeats : SOUNDER_REPEATS,
        .window = plan->length,
    };
    Sounder *sounder = sounder_create(&sounding, error);
    if (!sounder)
        return nullptr;
    Identifier *identifier = memory_new(sizeof *identifier);
    *identifier = (Identifier){*plan, sounder, .inputs = sounding.inputs};
    return identifier;
}

void identifier_destroy(Identifier *identifier) {
    if (identifier)
        sounder_destroy(identifier->sounder);
    free(identifier);
}

Sounder *identifier_sounder(const Identifier *identifier) { return identifier->sounder; }

bool identifier_process(Identifier *identifier, const Block *block) {
    return deck_process(sounder_deck(identifier->sounder), block);
}

void identifier_stop(Identifier *identifier) { deck_stop(sounder_deck(identifier->sounder)); }

bool identifier_serve(Identifier *identifier) { return sounder_serve(identifier->sounder); }

double identifier_progress(const Identifier *identifier) {
    return sounder_progress(identifier->sounder);
}

// The outputs are numbered after the inputs.
static void port_print(FILE *stream, const Identifier *identifier, int port, int width) {
    int refs = identifier->plan.refs, inputs = identifier->inputs;
    const char *group = port < refs ? "ref" : port < inputs ? "err" : "out";
    int first = port < refs ? 0 : port < inputs ? refs : inputs;
    fprintf(stream, "%s_%-*d", group, width, port - first + 1);
}

static bool path_heard(const Identifier *identifier, int output, int input) {
    return input < identifier->plan.refs
               ? findings_snr(identifier->findings, output, input, identifier->feedback_length) >=
                     FEEDBACK_SNR
               : findings_snr(identifier->findings, output, input, identifier->length) > 0;
}

static void table_print(const Identifier *identifier, FILE *table) {
    const Findings *findings = identifier->findings;
    fprintf(table, "from     to       delay (samples)  delay (ms)  gain (dB)  SNR (dB)\n");
    for (int output = 0; output < identifier->plan.speakers; output++)
        for (int input = 0; input < identifier->inputs; input++) {
            bool ref = input < identifier->plan.refs;
            if (ref && findings->unconnected[input])
                continue;
            port_print(table, identifier, identifier->inputs + output, 5);
            port_print(table, identifier, input, 5);
            int length = ref ? identifier->feedback_length : identifier->length;
            int onset = findings_onset(findings, output, input);
            if (path_heard(identifier, output, input))
                fprintf(table, "%15d %11.2f %10.1f %9.1f\n", onset,
                        1e3 * onset / identifier->plan.rate,
                        10 * log10(findings_energy(findings, output, input, length)),
                        findings_snr(findings, output, input, length));
            else
                fprintf(table, "%15s\n", ref ? "no feedback" : "not heard");
        }
}

// A channel is alive if one of its paths stands clear of both the noise and mere crosstalk.
static void channels_judge(const Identifier *identifier, bool *alive) {
    const Findings *findings = identifier->findings;
    int inputs = identifier->inputs, length = identifier->length;
    double strongest = 0;
    for (int output = 0; output < identifier->plan.speakers; output++)
        for (int input = identifier->plan.refs; input < inputs; input++)
            strongest = fmax(strongest, findings_energy(findings, output, input, length));
    for (int output = 0; output < identifier->plan.speakers; output++)
        for (int input = identifier->plan.refs; input < inputs; input++)
            if (findings_snr(findings, output, input, length) >= SOUNDER_LEAST_SNR &&
                findings_energy(findings, output, input, length) > CROSSTALK * strongest)
                alive[input] = alive[inputs + output] = true;
}

typedef enum { FAULT_NONE, FAULT_UNCONNECTED, FAULT_CLIPPING, FAULT_DEAD, FAULT_KINDS } Fault;

static Fault port_fault(const Identifier *identifier, int port, bool alive) {
    if (port < identifier->inputs && identifier->findings->clipped[port])
        return FAULT_CLIPPING;
    if (port < identifier->plan.refs)
        return FAULT_NONE;
    return identifier->findings->unconnected[port] ? FAULT_UNCONNECTED
           : alive                                 ? FAULT_NONE
                                                   : FAULT_DEAD;
}

static bool channels_check(const Identifier *identifier, Error *error) {
    constexpr int MOST_NAMED = 24;
    static const char *const words[FAULT_KINDS] = {
        [FAULT_UNCONNECTED] = "unconnected",
        [FAULT_CLIPPING] = "clipping (lower the gain or the level)",
        [FAULT_DEAD] = "dead, or lost in noise (check the cable, raise the level, stop the noise)",
    };
    int ports = identifier->inputs + identifier->plan.speakers;
    AUTO_FREE bool *alive = memory_new(sizeof *alive * ports);
    channels_judge(identifier, alive);
    char text[sizeof error->text] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    for (Fault fault = FAULT_UNCONNECTED; fault < FAULT_KINDS; fault++) {
        int count = 0;
        for (int port = 0; port < ports; port++)
            if (port_fault(identifier, port, alive[port]) == fault && count++ < MOST_NAMED) {
                fputs(count > 1 ? ", " : ftell(stream) ? "; " : "", stream);
                port_print(stream, identifier, port, 0);
            }
        if (count > MOST_NAMED)
            fprintf(stream, " and %d more", count - MOST_NAMED);
        if (count)
            fprintf(stream, " %s %s", count > 1 ? "are" : "is", words[fault]);
    }
    fclose(stream);
    return !*text || fail_system(error, "%s", text);
}

// Leaves out the first period, in which there can only be noise, and the paths that are only noise.
static bool part_cut(const Identifier *identifier, Responses *part, int first, int count,
                     int length, Error *error) {
    const IdentifyPlan *plan = &identifier->plan;
    Responses cut = {plan->rate, plan->speakers, count, length};
    if (!responses_allocate(&cut, error))
        return false;
    bool any = false;
    for (int output = 0; output < plan->speakers; output++)
        for (int i = 0; i < count; i++)
            if (path_heard(identifier, output, first + i)) {
                any = true;
                memcpy(responses_at(&cut, output, i) + plan->period,
                       responses_at(&identifier->findings->responses, output, first + i) +
                           plan->period,
                       sizeof(float) * (length - plan->period));
            }
    if (!any)
        responses_free(&cut);
    *part = cut;
    return true;
}

static int length_choose(const Identifier *identifier, int first, int count) {
    const IdentifyPlan *plan = &identifier->plan;
    return plan->length
               ? plan->length
               : MAX(findings_length(identifier->findings, first, count), plan->period + 1);
}

bool identifier_finish(Identifier *identifier, bool accept_faults, FILE *table, Paths *paths,
                       Error *error) {
    const IdentifyPlan *plan = &identifier->plan;
    int round_trip = deck_round_trip(sounder_deck(identifier->sounder));
    *paths =
        (Paths){.period = plan->period,
                .loop_periods = round_trip % plan->period ? 0 : MAX(round_trip / plan->period, 1)};
    if (!(identifier->findings = sounder_findings(identifier->sounder, error)))
        return false;
    int length = identifier->length =
        length_choose(identifier, plan->refs, identifier->inputs - plan->refs);
    identifier->feedback_length = length_choose(identifier, 0, plan->refs);
    if (table)
        table_print(identifier, table);
    if (!channels_check(identifier, error)) {
        if (!accept_faults)
            return false;
        say("%s", error->text);
        *error = (Error){};
    }
    bool done =
        part_cut(identifier, &paths->control, plan->refs, plan->mics, length, error) &&
        part_cut(identifier, &paths->feedback, 0, plan->refs, identifier->feedback_length, error) &&
        part_cut(identifier, &paths->remote, plan->refs + plan->mics, plan->virtual_mics, length,
                 error) &&
        (paths->control.senders || fail_system(error, "no microphone heard any loudspeaker"));
    if (!done)
        paths_free(paths);
    return done;
}
