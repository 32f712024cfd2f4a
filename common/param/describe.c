// Puts a parameter into words.
#include "common/param/describe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const param_type_names[] = {"none", "bool", "int",   "real",  "choice", "text",
                                        "path", "json", "texts", "reals", "list"};
const char *const param_when_names[] = {"start", "fixed", "live", "action"};

char *number_format(double number) {
    for (int digits = 15;; digits++) {
        char *text = text_format("%.*g", digits, number);
        if (digits == 17 || strtod(text, nullptr) == number)
            return text;
        free(text);
    }
}

char *param_option(const Param *param) {
    char *option = text_format("--%s", param->name);
    for (char *c = option; (c = strchr(c, '_'));)
        *c = '-';
    return option;
}

static char *range_wording(const char *noun, const Param *param) {
    bool unit = param->unit && param->unit[0];
    return text_format("%s from %.12g to %.12g%s%s", noun, param->min, param->max, unit ? " " : "",
                       unit ? param->unit : "");
}

static char *choice_wording(const char *const *choices) {
    char *text = text_format("one of %s", *choices);
    while (*++choices) {
        AUTO_FREE char *before = text;
        text = text_format("%s, %s", before, *choices);
    }
    return text;
}

char *param_wording(const Param *param) {
    static const char *const plain[] = {
        [PARAM_NONE] = "no value", [PARAM_BOOL] = "0 or 1", [PARAM_TEXT] = "text",
        [PARAM_PATH] = "a path",   [PARAM_JSON] = "JSON",   [PARAM_TEXTS] = "text",
    };
    switch (param->type) {
    case PARAM_INT:
        return range_wording("a whole number", param);
    case PARAM_REAL:
        return range_wording("a number", param);
    case PARAM_REALS:
        return range_wording("numbers", param);
    case PARAM_CHOICE:
        return choice_wording(param->choices);
    case PARAM_LIST:
        return text_format("a JSON list of up to %.0f objects", param->max);
    default:
        return text_format("%s", plain[param->type]);
    }
}

char *param_default(const Param *param) {
    if (param->required || param->when == ACTION)
        return nullptr;
    if (param->type == PARAM_CHOICE)
        return text_format("%s", param->choices[(int)param->initial]);
    if (param->type >= PARAM_TEXT)
        return param->text ? text_format("%s", param->text) : nullptr;
    return isnan(param->initial) ? nullptr : number_format(param->initial);
}

char *param_explain(const Param *param) {
    if (param->type == PARAM_NONE)
        return text_format("%s", param->help);
    AUTO_FREE char *wording = param_wording(param);
    AUTO_FREE char *usual = param_default(param);
    return text_format("%s (%s%s%s%s%s)", param->help, wording, usual ? "; default " : "",
                       usual ? usual : "", param->required ? "; required" : "",
                       param->when == LIVE ? "; live" : "");
}
