// Writes the completion for bash, which zsh also reads after `bashcompinit`.
#include "common/io/presets.h"
#include "common/param/describe.h"
#include "tools/manual/manual.h"

#include <stdio.h>
#include <string.h>

static const char opening[] = "_tacet() {\n"
                              "    local current=${COMP_WORDS[COMP_CWORD]} names options\n"
                              "    local previous=${COMP_WORDS[COMP_CWORD-1]}\n"
                              "    local before=\"${COMP_WORDS[0]##*/} "
                              "${COMP_WORDS[*]:1:COMP_CWORD-1} \"\n"
                              "    case $before in\n";

// Where nothing is offered, the shell offers files.
static const char closing[] = "    esac\n"
                              "    [[ $current != -* ]] || names=\"$options --help --version\"\n"
                              "    COMPREPLY=($(compgen -W \"$names\" -- \"$current\"))\n"
                              "}\n"
                              "complete -o default -F _tacet";

// The commands that may come next.
static void commands_print(const Manual *manual, const Usage *usage) {
    size_t length = strlen(usage->words);
    for (const Usage *next = usage + 1; next < manual->usages + manual->count && *next->words;
         next++) {
        const char *word = next->words + length + (length > 0);
        if (strncmp(next->words, usage->words, length) == 0 &&
            (length == 0 || next->words[length] == ' ') && !strchr(word, ' '))
            printf(" %s", word);
    }
}

static void values_print(const ParamTable *table) {
    EACH_ROW(row, table) {
        AUTO_FREE char *option = param_option(row);
        if (row->when == ACTION || row->type == PARAM_BOOL)
            continue;
        printf("        %s) names='", option);
        for (const char *const *choice = row->choices; choice && *choice; choice++)
            printf(" %s", *choice);
        puts("' ;;");
    }
}

static void options_print(const ParamTable *table) {
    EACH_ROW(row, table) {
        AUTO_FREE char *option = param_option(row);
        if (row->when != ACTION)
            printf(" %s", option);
    }
}

static void tables_print(const Usage *usage, void (*print)(const ParamTable *)) {
    print(&usage->command->options);
    if (usage->settings) {
        print(&usage->settings->client->params);
        print(&usage->settings->host_table);
    }
}

static void usage_print(const Manual *manual, const Usage *usage) {
    printf("    '%s %s%s'*)\n        names='", usage->program, usage->words,
           *usage->words ? " " : "");
    commands_print(manual, usage);
    AUTO_FREE char *presets = usage->presets ? preset_names(usage->presets) : nullptr;
    for (char *rest = presets; rest;)
        printf(" %s", strsep(&rest, ", "));
    printf("'\n        options='");
    tables_print(usage, options_print);
    puts("'\n        case $previous in");
    tables_print(usage, values_print);
    puts("        esac ;;");
}

void completion_print(const Manual *manual) {
    fputs(opening, stdout);
    // Backwards, so that a command is matched before the shorter one that it extends.
    for (int i = manual->count - 1; i >= 0; i--)
        usage_print(manual, &manual->usages[i]);
    fputs(closing, stdout);
    for (int i = 0; i < manual->count; i++)
        if (!*manual->usages[i].words)
            printf(" %s", manual->usages[i].program);
    putchar('\n');
}
