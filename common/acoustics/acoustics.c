// Reads and writes room folders.
#include "common/acoustics/acoustics.h"

#include "common/io/batch.h"

static bool name_belongs(const char *name) {
    return responses_number(name, "src", "") >= 0 || responses_number(name, "spk", "") >= 0 ||
           responses_number(name, "spk", "-ref") >= 0;
}

static bool parts_check(const Acoustics *room, const char *folder, Error *error) {
    const Responses *sources = &room->sources, *speakers = &room->speakers;
    if (!sources->senders && !speakers->senders)
        return fail_input(error, "%s has no src1.wav and no spk1.wav", folder);
    if (sources->senders && speakers->senders && sources->receivers != speakers->receivers)
        return fail_input(error, "%s: src1.wav has %d channels, but spk1.wav has %d", folder,
                          sources->receivers, speakers->receivers);
    return !room->feedback.senders || room->feedback.senders == speakers->senders ||
           fail_input(error, "%s has %d spkN-ref.wav for %d loudspeakers", folder,
                      room->feedback.senders, speakers->senders);
}

bool acoustics_read(Acoustics *room, const char *folder, int rate, Error *error) {
    *room = (Acoustics){};
    bool done = batch_settle(folder, name_belongs, error) &&
                responses_read(&room->sources, folder, "src", "", error) &&
                responses_read(&room->speakers, folder, "spk", "", error) &&
                responses_read(&room->feedback, folder, "spk", "-ref", error) &&
                parts_check(room, folder, error);
    rate = rate ?: room->speakers.rate ?: room->sources.rate;
    done = done && responses_resample(&room->sources, rate, error) &&
           responses_resample(&room->speakers, rate, error) &&
           responses_resample(&room->feedback, rate, error);
    if (!done)
        acoustics_free(room);
    return done;
}

static bool files_write(const void *context, const char *folder, Error *error) {
    const Acoustics *room = context;
    return responses_write(&room->sources, folder, "src", "", error) &&
           responses_write(&room->speakers, folder, "spk", "", error) &&
           responses_write(&room->feedback, folder, "spk", "-ref", error);
}

bool acoustics_write(const Acoustics *room, const char *folder, Error *error) {
    return batch_replace(folder, name_belongs, files_write, room, error);
}

void acoustics_free(Acoustics *room) {
    responses_free(&room->sources);
    responses_free(&room->speakers);
    responses_free(&room->feedback);
}
