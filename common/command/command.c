// Parses a command line against the parameter tables, and runs the command.
#include "common/command/command.h"

#include "common/base/interrupt.h"
#include "common/command/help.h"
#include "common/live/live.h"
#include "common/param/describe.h"
#include "common/param/guess.h"
#include "common/param/json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Param *param;
    void *values;
    const char *text;
} Option;

typedef struct {
    ParamSet sets[3]; // the command's options, then any client's and host's
    int set_count;
    Option *options;
    int option_count;
    const char *positional[2];
    int positional_count;
} Line;

static bool option_find(const Line *line, const char *word, Option *option, Error *error) {
    int dashes = (int)strspn(word, "-"), length = (int)strcspn(word, "=");
    AUTO_FREE char *name = text_format("%.*s", length - dashes, word + dashes);
    for (char *c = name; (c = strchr(c, '-'));)
        *c = '_';
    Guess guess = {.typed = name};
    for (int i = 0; i < line->set_count; i++) {
        const Param *param = params_find(line->sets[i].table, name);
        if (param && param->when == ACTION)
            return fail_input(error, "%.*s is an action, for OSC only", length, word);
        if (param && dashes == 2) {
            *option =
                (Option){param, line->sets[i].values, word[length] ? word + length + 1 : nullptr};
            return true;
        }
        guess_offer_table(&guess, line->sets[i].table);
    }
    AUTO_FREE char *meant = param_option(&(Param){.name = guess.best ? guess.best : "help"});
    return fail_input(error, "unknown option %.*s; %s %s%s", length, word,
                      guess.best ? "did you mean" : "see", meant, guess.best ? "?" : "");
}

// A switch stands alone unless the next word is a number or a truth value.
static bool word_is_value(const Param *param, const char *word) {
    Value value;
    return word &&
           (param->type == PARAM_BOOL
                ? (word[0] && !word[strspn(word, "0123456789.")]) ||
                      value_from_arguments(param, &(Argument){word}, 1, nullptr, &value, &(Error){})
                : strncmp(word, "--", 2) != 0);
}

static bool line_split(Line *line, int count, char **words, int most_positional, Error *error) {
    for (int i = 0; i < count; i++) {
        if (words[i][0] != '-' || !words[i][1]) {
            if (line->positional_count == most_positional)
                return fail_input(error, "unexpected argument \"%s\"; see --help", words[i]);
            line->positional[line->positional_count++] = words[i];
            continue;
        }
        Option *option = &line->options[line->option_count++];
        if (!option_find(line, words[i], option, error))
            return false;
        if (!option->text && word_is_value(option->param, i + 1 < count ? words[i + 1] : nullptr))
            option->text = words[++i];
        if (!option->text && option->param->type != PARAM_BOOL)
            return fail_input(error, "%s needs a value", words[i]);
    }
    return true;
}

static bool options_apply(const Line *line, Error *error) {
    for (const Option *next = line->options; next < line->options + line->option_count; next++) {
        AUTO_FREE char *option = param_option(next->param);
        if (!param_set_text(next->param, next->values, next->text ? next->text : "1", error))
            return fail_within(error, "%s", option);
    }
    const ParamTable *own = line->sets[0].table;
    for (int i = 0; i < own->count; i++) {
        AUTO_FREE char *option = param_option(&own->rows[i]);
        if (param_missing(&own->rows[i], line->sets[0].values))
            return fail_input(error, "%s is missing (%s)", option, own->rows[i].help);
    }
    return true;
}

static bool line_run(Line *line, const Command *command, Invocation *invocation, int count,
                     char **words, Error *error) {
    if (!line_split(line, count, words, !!invocation->settings + !!command->operand, error))
        return false;
    if (command->operand && !line->positional_count && command->operand[0] != '[')
        return fail_input(error, "%s is missing; see --help", command->operand);
    if (command->operand && line->positional_count)
        invocation->operand = line->positional[--line->positional_count];
    if (line->positional_count &&
        !settings_load(invocation->settings, line->positional[0], nullptr, error))
        return fail_within(error, "preset");
    interrupts_catch();
    return options_apply(line, error) && command->run(invocation, error);
}

static bool words_hold(int count, char **words, const char *wanted) {
    for (int i = 0; i < count; i++)
        if (strcmp(words[i], wanted) == 0)
            return true;
    return false;
}

bool command_run(const Command *command, const Client *client, const char *usage, int count,
                 char **words, Error *error) {
    Invocation invocation = {client ? settings_new(client) : nullptr,
                             params_new(&command->options)};
    AUTO_FREE Option *options = memory_new(count * sizeof *options);
    Line line = {{{&command->options, invocation.options}}, client ? 3 : 1, options};
    if (client)
        memcpy(line.sets + 1, SETTINGS_SETS(invocation.settings), 2 * sizeof(ParamSet));

    bool done = true;
    if (words_hold(count, words, "--help") || words_hold(count, words, "-h"))
        help_print(command, client, usage, line.sets, line.set_count);
    else if (words_hold(count, words, "--version"))
        printf("%s " TACET_VERSION "\n", program_invocation_short_name);
    else
        done = line_run(&line, command, &invocation, count, words, error);
    settings_free(invocation.settings);
    params_free(&command->options, invocation.options);
    return done;
}

static bool live_command(const Invocation *invocation, Error *error) {
    return live_run(invocation->settings, error);
}

int client_main(const Client *client, int argc, char **argv) {
    const Command live = {.summary = client->summary, .run = live_command}, *chosen = &live;
    const char *first = argc > 1 ? argv[1] : "", *misplaced = nullptr;
    Guess guess = {.typed = first};
    for (const Command *const *command = client->commands; command && *command; command++) {
        guess_offer(&guess, (*command)->name);
        if (strcmp(first, (*command)->name) == 0)
            chosen = *command;
        else if (words_hold(argc, argv, (*command)->name))
            misplaced = (*command)->name;
    }
    int skipped = chosen->name ? 2 : 1;
    AUTO_FREE char *usage =
        text_format("tacet-%s %s", client->name, chosen->name ? chosen->name : "[COMMAND]");
    Error error = {};
    bool done = command_run(chosen, client, usage, argc - skipped, argv + skipped, &error);
    int status = command_exit_status(done, &error);
    if (status == ERROR_INPUT && !chosen->name && misplaced)
        say("the command \"%s\" must come first", misplaced);
    else if (status == ERROR_INPUT && !chosen->name && guess.best && !strpbrk(first, "./-"))
        say("did you mean the command \"%s\"?", guess.best);
    return status;
}

int command_exit_status(bool done, Error *error) {
    if (done && (fflush(stdout) || ferror(stdout)))
        done = fail_system(error,
                           "cannot write to standard output: it is closed, or the disk is full");
    if (!done)
        say("%s", error->text);
    return done ? 0 : error->kind == ERROR_INPUT ? ERROR_INPUT : ERROR_SYSTEM;
}
