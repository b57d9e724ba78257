/* The command line: finds the command, turns its arguments into a request, and reports. */
#include "cli/cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

static const cli_command *const commands[] = {
    &cli_run, //
    &cli_new, &cli_solve,  &cli_lfp,   &cli_bold,  &cli_plot,   &cli_predict, &cli_validate,
    &cli_fit, &cli_export, &cli_merge, &cli_power, &cli_design, &cli_locate,  NULL,
};

enum { BAD_USAGE = 2, POSITIONAL = 1, FIRST_OPTION = 256 };

static void list_commands(FILE *stream)
{
    fputs("evoke predicts the LFP, EEG and BOLD of a brain that runs a given "
          "model.\n\nUsage: evoke COMMAND [OPTION]...\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with:  evoke run anhedonia\nEach command has --help.\n", stream);
}

static void describe(const cli_command *command)
{
    printf("Usage: evoke %s %s [OPTION]...\n\n%s\n\nOptions:\n", command->name, command->inputs,
           command->details);
    for (const cli_option *option = command->options; option->name; option++) {
        const int used = printf("  %s%s %s", strcmp(option->name, "--output") == 0 ? "-o, " : "",
                                option->name, option->value ? option->value : "");
        printf("%*s%s\n", used < 27 ? 28 - used : 1, "", option->help);
    }
    printf("\nExample:\n  %s\n", command->example);
}

/* Fills the request. Returns -1 to go on, or else the exit status. */
static int parse(const cli_command *command, int count, char **arguments, const char **inputs,
                 evoke_option *options, evoke_request *request)
{
    struct option known[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; command->options[i].name; i++) {
        const cli_option *option = &command->options[i];
        known[i + 1] =
            (struct option){option->name + 2, option->value ? required_argument : no_argument, NULL,
                            strcmp(option->name, "--output") == 0 ? 'o' : FIRST_OPTION + i};
    }
    const cli_option *several = NULL; /* the option that further words belong to */
    opterr = 0;
    for (int found; (found = getopt_long(count, arguments, "-:ho:", known, NULL)) != -1;) {
        if (found == 'h') {
            describe(command);
            return EXIT_SUCCESS;
        }
        if (found == '?' || found == ':') {
            fprintf(stderr, "evoke %s: %s '%s'; see evoke %s --help\n", command->name,
                    found == ':' ? "a value must follow" : "unknown option", arguments[optind - 1],
                    command->name);
            return BAD_USAGE;
        }
        const cli_option *option = found >= FIRST_OPTION ? &command->options[found - FIRST_OPTION]
                                   : found == POSITIONAL ? several
                                                         : NULL;
        several = option && option->value && strstr(option->value, "...") ? option : NULL;
        if (option)
            options[request->option_count++] =
                (evoke_option){option->name, option->value ? optarg : "true"};
        else if (found == 'o')
            request->output = optarg;
        else
            inputs[request->input_count++] = optarg;
    }
    while (optind < count)
        inputs[request->input_count++] = arguments[optind++];
    return -1;
}

static int perform(const cli_command *command, int count, char **arguments)
{
    const char **inputs = calloc((size_t)count + 1, sizeof *inputs);
    evoke_option *options = calloc((size_t)count + 1, sizeof *options);
    evoke_request request = {.inputs = inputs, .options = options, .listener = terminal_open()};
    int exit_status = inputs && options
                          ? parse(command, count, arguments, inputs, options, &request)
                          : EXIT_FAILURE;
    if (exit_status < 0) {
        evoke_error error = {0};
        const evoke_status status = command->perform(&request, &error);
        terminal_close();
        if (status != EVOKE_OK)
            fprintf(stderr, "evoke %s: %s\n", command->name, error.message);
        exit_status = status == EVOKE_OK          ? EXIT_SUCCESS
                      : status == EVOKE_BAD_INPUT ? BAD_USAGE
                                                  : EXIT_FAILURE;
    }
    free(inputs);
    free(options);
    return exit_status;
}

/* A study frees each batch and asks for as much again. By default, glibc would hand that memory
 * back to the system each time, and take a page fault for every page of it. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
}

int main(int count, char **arguments)
{
    keep_freed_memory();
    const char *first = count > 1 ? arguments[1] : "";
    const bool asked =
        strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
    for (const cli_command *const *command = commands; *command; command++) {
        if (strcmp(first, (*command)->name) == 0)
            return perform(*command, count - 1, arguments + 1);
        if (asked && count > 2 && strcmp(arguments[2], (*command)->name) == 0) {
            describe(*command);
            return EXIT_SUCCESS;
        }
    }
    if (strcmp(first, "--version") == 0) {
        printf("evoke %s\n", evoke_version());
        return EXIT_SUCCESS;
    }
    if (!asked && count > 1)
        fprintf(stderr, "evoke: there is no command '%s'\n\n", first);
    list_commands(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : BAD_USAGE;
}
