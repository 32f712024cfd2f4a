// Turns what a user gave into a checked value, or says what is wrong with it.
#include "common/io/path.h"
#include "common/param/describe.h"
#include "common/param/value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool argument_refuse(const Param *param, Argument argument, Error *error) {
    AUTO_FREE char *wanted = param_wording(param);
    return argument.text ? fail_input(error, "must be %s, not \"%.80s\"", wanted, argument.text)
                         : fail_input(error, "must be %s, not %.12g", wanted, argument.number);
}

static int word_index(const char *const *words, const char *text) {
    for (int i = 0; text && words[i]; i++)
        if (strcasecmp(words[i], text) == 0)
            return i;
    return -1;
}

// NAN for anything but a number, which its own unit may follow.
static double argument_number(const Param *param, Argument argument) {
    static const char *const truths[] = {"false", "true", "off", "on", "no", "yes", nullptr};
    if (param->type == PARAM_CHOICE)
        return word_index(param->choices, argument.text);
    if (!argument.text)
        return argument.number;
    if (param->type == PARAM_BOOL && word_index(truths, argument.text) >= 0)
        return word_index(truths, argument.text) % 2;
    char *end;
    double number = strtod(argument.text, &end);
    const char *unit = param->unit ? param->unit : "", *rest = end + strspn(end, " \t");
    if (strncasecmp(rest, unit, strlen(unit)) == 0)
        rest += strlen(unit);
    return end > argument.text && !rest[strspn(rest, " \t")] ? number : NAN;
}

static bool number_parse(const Param *param, Argument argument, double *number, Error *error) {
    *number = argument_number(param, argument);
    bool whole = param->type == PARAM_INT || param->type == PARAM_BOOL;
    bool fits = param->type == PARAM_CHOICE
                    ? *number >= 0
                    : isfinite(*number) && *number >= param->min && *number <= param->max &&
                          (!whole || *number == floor(*number));
    return fits || argument_refuse(param, argument, error);
}

static bool text_parse(const Param *param, Argument argument, const char *folder, char **text,
                       Error *error) {
    if (!argument.text || (param->type == PARAM_PATH && !argument.text[0]))
        return argument_refuse(param, argument, error);
    *text = param->type == PARAM_PATH ? path_resolve(folder, argument.text)
                                      : text_format("%s", argument.text);
    return true;
}

static bool list_parse(const Param *param, const Argument *arguments, int count, Value *value,
                       Error *error) {
    bool reals = param->type == PARAM_REALS;
    void *items = memory_new(count * (reals ? sizeof(double) : sizeof(char *)));
    value->list = (List){items, count};
    for (int i = 0; i < count; i++)
        if (reals ? !number_parse(param, arguments[i], (double *)items + i, error)
                  : !text_parse(param, arguments[i], nullptr, (char **)items + i, error)) {
            value_free(param, *value);
            return false;
        }
    return true;
}

bool value_from_arguments(const Param *param, const Argument *arguments, int count,
                          const char *folder, Value *value, Error *error) {
    if (param->type == PARAM_REALS || param->type == PARAM_TEXTS)
        return list_parse(param, arguments, count, value, error);
    if (count != 1)
        return fail_input(error, "takes one value, not %d", count);
    if (param_is_text(param))
        return text_parse(param, *arguments, folder, &value->text, error);
    double number;
    if (!number_parse(param, *arguments, &number, error))
        return false;
    *value = value_from_number(param, number);
    return true;
}
