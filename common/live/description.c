// Describes a client's parameters and meters in JSON.
#include "common/live/description.h"

#include "common/param/describe.h"
#include "common/param/json.h"

#define ACTION_WITH(address, kind, text)                                                           \
    {.name = (address), .type = (kind), .when = ACTION, .min = 1, .max = 65535, .help = (text)}

static const Param action_rows[] = {
    [HOST_SUBSCRIBE] =
        ACTION_WITH("subscribe", PARAM_INT,
                    "Send meters and changes to the sender, or to this port of its host"),
    [HOST_UNSUBSCRIBE] = ACTION_WITH("unsubscribe", PARAM_INT, "End such a subscription"),
    [HOST_LOAD] = ACTION_WITH("preset/load", PARAM_TEXT,
                              "Load a preset from the user's folder by name, as one change"),
    [HOST_SAVE] = ACTION_WITH("preset/save", PARAM_TEXT,
                              "Save the parameters in the user's folder under this name"),
    [HOST_DESCRIBE] = ROW_ACTION("describe", "Answer with the description"),
    [HOST_TIMING_RESET] = ROW_ACTION("timing/reset", "Start the timing meter afresh"),
};
const ParamTable host_actions = {action_rows, COUNT(action_rows)};

const Meter host_meters[] = {
    {"load", "f", "", "The share of the period that the audio callback uses"},
    {"late", "i", "blocks", "Blocks that have missed their deadline"},
    {"backend_used", "s", "", "cpu or cuda"},
    {"timing", "ffff", "us", "The callback's time: median, 99%, 99.9% and longest"},
    {"error", "s", "", "Why a message was refused, or what has gone wrong"},
    {},
};

static void rows_describe(cJSON *rows, const ParamTable *table) {
    for (const Param *param = table->rows; param < table->rows + table->count; param++) {
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToArray(rows, row);
        // cJSON leaves out a key whose text is nullptr.
        cJSON_AddStringToObject(row, "name", param->name);
        cJSON_AddStringToObject(row, "type", param_type_names[param->type]);
        cJSON_AddStringToObject(row, "when", param_when_names[param->when]);
        cJSON_AddStringToObject(row, "help", param->help);
        cJSON_AddStringToObject(row, "unit", param->unit);
        cJSON_AddStringToObject(row, "singular", param->singular);
        if (param->max > param->min && !param_is_text(param)) {
            cJSON_AddNumberToObject(row, "min", param->min);
            cJSON_AddNumberToObject(row, "max", param->max);
        }
        Value usual = value_default(param);
        if (value_given(param, usual))
            cJSON_AddItemToObject(row, "default", value_to_json(param, usual));
        value_free(param, usual);
        cJSON *choices = param->choices ? cJSON_AddArrayToObject(row, "choices") : nullptr;
        for (const char *const *choice = param->choices; choice && *choice; choice++)
            cJSON_AddItemToArray(choices, cJSON_CreateString(*choice));
        if (param->item)
            rows_describe(cJSON_AddArrayToObject(row, "item"), param->item);
    }
}

static void meters_describe(cJSON *rows, const Meter *meters) {
    for (const Meter *meter = meters; meter && meter->name; meter++) {
        cJSON *row = cJSON_CreateObject();
        cJSON_AddItemToArray(rows, row);
        cJSON_AddStringToObject(row, "name", meter->name);
        cJSON_AddStringToObject(row, "types", meter->types);
        cJSON_AddStringToObject(row, "unit", meter->unit);
        cJSON_AddStringToObject(row, "help", meter->help);
    }
}

char *description_new(const Settings *settings) {
    const Client *client = settings->client;
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "name", settings->host->name);
    cJSON_AddStringToObject(object, "type", client->name);
    cJSON_AddStringToObject(object, "summary", client->summary);
    cJSON_AddStringToObject(object, "version", TACET_VERSION);
    cJSON *params = cJSON_AddArrayToObject(object, "params");
    rows_describe(params, &client->params);
    rows_describe(params, &(ParamTable){&action_rows[HOST_LOAD], 2}); // and HOST_SAVE
    cJSON *meters = cJSON_AddArrayToObject(object, "meters");
    meters_describe(meters, client->meters);
    meters_describe(meters, host_meters);
    char *text = cJSON_PrintUnformatted(object);
    cJSON_Delete(object);
    return text;
}
