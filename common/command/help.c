// Lays out --help.
#include "common/command/help.h"

#include "common/io/presets.h"
#include "common/param/describe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int WIDTH = 100;
constexpr int COLUMN = 26;

// A term, and its text wrapped in a second column.
static void entry_print(const char *term, const char *text) {
    int at = printf("  %s", term);
    if (at >= COLUMN)
        at = printf("\n") - 1;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (at + 1 + length > WIDTH)
            at = printf("\n") - 1;
        at += printf("%*s%.*s", MAX(COLUMN - at, 1), "", length, text);
        text += length + (text[length] == ' ');
    }
    printf("\n");
}

static void param_print(const Param *param, const char *term) {
    AUTO_FREE char *text = param_explain(param);
    entry_print(term, text);
    for (int i = 0; param->item && i < param->item->count; i++) {
        AUTO_FREE char *field =
            text_format("%*s%s", (int)strspn(term, " ") + 4, "", param->item->rows[i].name);
        param_print(&param->item->rows[i], field);
    }
}

static void options_print(const ParamSet *sets, int index) {
    const ParamTable *table = sets[index].table;
    for (const Param *row = table->rows; row && row < table->rows + table->count; row++) {
        AUTO_FREE char *option = param_option(row);
        if (row->when != ACTION && (index == 0 || !params_find(sets[0].table, row->name)))
            param_print(row, option);
    }
}

static void client_print(const Client *client) {
    printf("\nOver OSC, /%s/PARAMETER sets a live parameter, or asks for any. Actions:\n",
           client->name);
    for (int i = 0; i < client->params.count; i++) {
        const Param *row = &client->params.rows[i];
        AUTO_FREE char *address = text_format("/%s/%s", client->name, row->name);
        if (row->when == ACTION)
            param_print(row, address);
    }
    if (client->commands && client->commands[0])
        printf("\nCommands, each with its own --help:\n");
    for (const Command *const *command = client->commands; command && *command; command++)
        entry_print((*command)->name, (*command)->summary);
}

void help_print(const Command *command, const Client *client, const char *usage,
                const ParamSet *sets, int count) {
    printf("Usage: %s%s%s%s [--PARAMETER VALUE]...\n\n%s\n", usage, client ? " [PRESET]" : "",
           command->operand ? " " : "", command->operand ? command->operand : "", command->summary);
    if (!command->name)
        printf("With no command it runs live under JACK.\n");
    for (int i = 0; i < count; i++) {
        printf("%s", sets[i].table->count ? "\n" : "");
        options_print(sets, i);
    }
    entry_print("--help, --version", "Print this text, or the version");
    if (client && !command->name)
        client_print(client);
    if (client) {
        AUTO_FREE char *names = preset_names(client->name);
        printf("\n");
        entry_print("Shipped presets:", names);
    }
}
