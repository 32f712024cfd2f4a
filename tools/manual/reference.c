// Writes docs/reference.md: every port, parameter, OSC address and command.
#include "common/live/description.h"
#include "common/param/describe.h"
#include "tools/manual/manual.h"

#include <stdio.h>

static const char opening[] =
    "# Reference\n\n"
    "Generated from the parameter tables by `ninja -C build reference`.\n\n"
    "A parameter has one name: `band_high` in a preset, `--band-high` as an option, and\n"
    "`/NAME/band_high` over OSC, where NAME is the client's JACK name. A *live* one can change at\n"
    "any time. A *start* one is set at launch, and a preset loaded later must agree with it. A\n"
    "*fixed* one is set at launch, and no preset or message changes it. [osc.md](osc.md) has the\n"
    "protocol.\n\n## Every client\n";

static void cell_print(const char *text) {
    putchar(' ');
    for (; text && *text; text++)
        printf("%s%c", *text == '|' || *text == '*' || *text == '<' ? "\\" : "", *text);
    fputs(" |", stdout);
}

static void head_print(const char *title, const char *columns) {
    printf("\n%s\n\n| %s |\n|---|", title, columns);
    for (const char *c = columns; *c; c++)
        fputs(*c == '|' ? "---|" : "", stdout);
    putchar('\n');
}

static void row_print(const char *name, const Param *param, const char *when) {
    AUTO_FREE char *wording = param_wording(param);
    AUTO_FREE char *usual = param_default(param);
    printf("| `%s` |", name);
    if (when)
        cell_print(when);
    cell_print(wording);
    if (param->when != ACTION)
        cell_print(param->required ? "required" : usual);
    cell_print(param->help);
    putchar('\n');
}

static void params_print(const ParamTable *table, const char *prefix) {
    EACH_ROW(row, table) {
        AUTO_FREE char *name = text_format("%s%s", prefix, row->name);
        if (row->when != ACTION)
            row_print(name, row, param_when_names[row->when]);
        AUTO_FREE char *inner = row->item ? text_format("%s%s/N/", prefix, row->singular) : nullptr;
        if (inner)
            params_print(row->item, inner);
    }
}

static void actions_print(const char *name, const ParamTable *table) {
    head_print("### Actions", "Address | Argument | Effect");
    EACH_ROW(row, table) {
        AUTO_FREE char *address = text_format("/%s/%s", name, row->name);
        if (row->when == ACTION)
            row_print(address, row, nullptr);
        if (row->item && row->when == LIVE)
            printf("| `/%s/%s/add`, `/%s/%s/N/remove` | no value | Append or remove one |\n", name,
                   row->singular, name, row->singular);
    }
}

static void meters_print(const char *name, const Meter *meters) {
    if (meters->name)
        head_print("### Meters", "Address | Types | Unit | Meaning");
    for (const Meter *meter = meters; meter->name; meter++) {
        printf("| `/%s/%s` | `%s` |", name, meter->name, meter->types);
        cell_print(meter->unit);
        cell_print(meter->help);
        putchar('\n');
    }
}

static void client_print(const Settings *settings) {
    const Client *client = settings->client;
    head_print("### Ports", "Port | Direction | Meaning");
    for (int i = 0; i < client_group_count(client); i++) {
        const PortGroup *group = &client->groups[i];
        printf("| `%s%s` |", group->name, group->single ? "" : "_N");
        cell_print(group->kind == PORT_IN ? "in" : group->kind == PORT_OUT ? "out" : "MIDI out");
        cell_print(group->help);
        putchar('\n');
    }
    head_print("### Parameters", "Name | When | Value | Default | Meaning");
    params_print(&client->params, "");
    params_print(&settings->host_table, "");
    actions_print(client->name, &client->params);
    meters_print(client->name, client->meters);
}

static void usage_print(const Usage *usage) {
    AUTO_FREE char *synopsis = usage_synopsis(usage);
    printf(*usage->words ? "\n### %s %s\n" : "\n## %s\n", usage->program, usage->words);
    AUTO_FREE char *title = text_format("`%s`\n\n%s.", synopsis, usage->command->summary);
    if (usage->command->options.count)
        head_print(title, "Option | Value | Default | Meaning");
    else
        printf("\n%s\n", title);
    EACH_ROW(row, &usage->command->options) {
        AUTO_FREE char *option = param_option(row);
        row_print(option, row, nullptr);
    }
    if (usage->settings && !*usage->words)
        client_print(usage->settings);
}

void reference_print(const Manual *manual) {
    fputs(opening, stdout);
    actions_print("NAME", &host_actions);
    meters_print("NAME", host_meters);
    for (int i = 0; i < manual->count; i++)
        usage_print(&manual->usages[i]);
}
