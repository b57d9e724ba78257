/* Long and wide tables become one list of cards, which is then sorted into people. What a deck's
 * number means is settled last, from all the files together. */
#include "io/choice_file.h"

#include "io/choice_rows.h"
#include "io/folder.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { SUBJECT, CHOICE, WIN, LOSS, TRIAL, GROUP, RUN, ONSET, OUTCOME_ONSET, FIELDS };
static const char *const field_names[FIELDS] = {
    "subject", "choice", "win", "loss", "trial", "group", "run", "onset", "outcome_onset"};
static const char *const usual_headings[FIELDS] = {PERSON_COLUMNS,
                                                   "choice deck chosendeck deck_choice",
                                                   "win gain reward wins gains",
                                                   "loss lose penalty losses",
                                                   "trial trialnum trial_number",
                                                   "group",
                                                   "run",
                                                   "onset choice_onset",
                                                   "outcome_onset feedback_onset"};

enum { UNKNOWN = 2 };
static const double MOST_PAYOFF = 1e9;

typedef struct {
    memory_pool *pool;
    choice_data *data;
    const char *headings[FIELDS];
    bool named[FIELDS]; /* by the user, so it must be there */
    size_t first_deck;
    LIST(card_row) cards;
} reader;

static evoke_status read_deck(const data_table *table, size_t row, int column, card_row *card,
                              evoke_error *error)
{
    const char *cell = table_text(table, row, column), *letter = cell;
    double number = 0;
    evoke_error unused;
    card->deck = EVOKE_MISSED;
    if (table_is_missing(table, row, column) || text_same_name(cell, "none"))
        return EVOKE_OK;
    if (strncasecmp(cell, "deck", 4) == 0)
        letter += 4 + strspn(cell + 4, " _-");
    if (*letter && strchr("ABCDabcd", *letter) && (!letter[1] || strcmp(letter + 1, "'") == 0)) {
        card->deck = *letter - (*letter < 'a' ? 'A' : 'a');
        return EVOKE_OK;
    }
    if (table_number(table, row, column, &number, &unused) != EVOKE_OK || number != floor(number) ||
        number < 0 || number > EVOKE_DECKS)
        return REFUSE_ROW(table, row, error,
                          "%s is '%s', which is not a deck; write A to D or 1 to 4, or n/a for a "
                          "missed trial",
                          table->header[column], cell);
    card->deck = (int)number;
    card->numbered = true;
    return EVOKE_OK;
}

static bool is_missed(const reader *from, const card_row *card)
{
    return card->deck == EVOKE_MISSED ||
           (card->numbered && card->deck == 0 && from->first_deck == 1);
}

static evoke_status read_payoff(const data_table *table, size_t row, int column, bool is_win,
                                double *payoff, evoke_error *error)
{
    TRY(table_number(table, row, column, payoff, error));
    if (fabs(*payoff) > MOST_PAYOFF || (is_win && *payoff < 0))
        return REFUSE_ROW(table, row, error, "%s is %g; %s", table->header[column], *payoff,
                          fabs(*payoff) > MOST_PAYOFF
                              ? "the limit is 1e9"
                              : "a win cannot be negative, so give wins and losses apart");
    *payoff = fabs(*payoff);
    return EVOKE_OK;
}

static evoke_status read_optional(const data_table *table, size_t row, int column, double *number,
                                  evoke_error *error)
{
    *number = NAN;
    if (column == NO_COLUMN || table_is_missing(table, row, column))
        return EVOKE_OK;
    TRY(table_number(table, row, column, number, error));
    if (*number < 0 || *number > 1e9)
        return REFUSE_ROW(table, row, error, "%s is %g; give 0 to 1e9", table->header[column],
                          *number);
    return EVOKE_OK;
}

static card_row blank_card(const reader *from, const data_table *table, size_t row)
{
    return (card_row){.group = "",
                      .run = "",
                      .path = table->name,
                      .file = from->data->files,
                      .line = table->lines[row],
                      .order = from->cards.count,
                      .trial = NAN,
                      .onset = NAN,
                      .outcome_onset = NAN};
}

/* The name of a file's only person: its stem, or the "sub-01" that a BIDS name starts with. */
static const char *name_from_path(memory_pool *pool, const char *path)
{
    const char *stem = path_stem(pool, path);
    return strncmp(stem, "sub-", 4) == 0 ? pool_copy(pool, stem, strcspn(stem, "_")) : stem;
}

static evoke_status read_long(reader *from, const data_table *table, evoke_error *error)
{
    int at[FIELDS];
    for (size_t i = 0; i < FIELDS; i++) {
        at[i] = table_find(table, from->headings[i]);
        if ((from->named[i] || i == CHOICE || i == WIN || i == LOSS) &&
            table_require(table, from->headings[i], &at[i], error) != EVOKE_OK)
            return REFUSE(error, "%s; name it with --columns %s=HEADING",
                          pool_format(from->pool, "%s", error->message), field_names[i]);
    }
    const char *only_name = name_from_path(from->pool, table->name);
    for (size_t row = 0; row < table->rows; row++) {
        card_row card = blank_card(from, table, row);
        card.subject = at[SUBJECT] == NO_COLUMN ? only_name : table_text(table, row, at[SUBJECT]);
        if (!*card.subject)
            return REFUSE_ROW(table, row, error, "%s is empty; say whose trial this is",
                              table->header[at[SUBJECT]]);
        if (!table_is_missing(table, row, at[GROUP]))
            card.group = table_text(table, row, at[GROUP]);
        card.run = table_text(table, row, at[RUN]);
        TRY(read_deck(table, row, at[CHOICE], &card, error));
        if (!is_missed(from, &card)) {
            TRY(read_payoff(table, row, at[WIN], true, &card.win, error));
            TRY(read_payoff(table, row, at[LOSS], false, &card.loss, error));
        }
        if (at[TRIAL] != NO_COLUMN)
            TRY(table_number(table, row, at[TRIAL], &card.trial, error));
        TRY(read_optional(table, row, at[ONSET], &card.onset, error));
        TRY(read_optional(table, row, at[OUTCOME_ONSET], &card.outcome_onset, error));
        APPEND(from->cards, from->pool, card);
    }
    return EVOKE_OK;
}

static evoke_status load_table(reader *from, const char *path, const char *expected,
                               data_table *table, evoke_error *error)
{
    file_content file;
    TRY(file_read(from->pool, path, &file, error));
    from->data->identity = folder_identify(from->data->identity, file.bytes, file.size);
    TRY(table_parse(from->pool, file, expected, table, error));
    return table->rows ? EVOKE_OK : REFUSE(error, "%s has a header and no trials", table->name);
}

/* The path of a wide file with its prefix changed; null if it does not have that prefix. */
static const char *sibling(memory_pool *pool, const char *path, const char *prefix,
                           const char *other)
{
    const char *name = path_name(path);
    return strncmp(name, prefix, strlen(prefix)) == 0
               ? pool_format(pool, "%.*s%s%s", (int)(name - path), path, other,
                             name + strlen(prefix))
               : NULL;
}

static evoke_status load_payoffs(reader *from, const data_table *choices, const char *prefix,
                                 const char *heading, data_table *table, evoke_error *error)
{
    const char *path = sibling(from->pool, choices->name, "choice_", prefix);
    if (!path || !file_exists(path))
        return REFUSE(error,
                      "%s has a row for each person and no payoffs; name it choice_NAME, and keep "
                      "wi_NAME and lo_NAME beside it",
                      choices->name);
    TRY(load_table(from, path, heading, table, error));
    if (table->rows != choices->rows || table->columns != choices->columns)
        return REFUSE(error, "%s has %zu rows of %zu values, but %s has %zu of %zu", path,
                      table->rows, table->columns, choices->name, choices->rows, choices->columns);
    for (size_t row = 0; table_find(table, heading) > 0 && row < table->rows; row++)
        if (strcmp(table_text(table, row, 0), table_text(choices, row, 0)) != 0)
            return REFUSE_ROW(table, row, error, "this row is for '%s', but in %s it is for '%s'",
                              table_text(table, row, 0), choices->name,
                              table_text(choices, row, 0));
    return EVOKE_OK;
}

static evoke_status read_wide(reader *from, const data_table *choices, evoke_error *error)
{
    data_table wins, losses;
    TRY(load_payoffs(from, choices, "wi_", "Wins_1", &wins, error));
    TRY(load_payoffs(from, choices, "lo_", "Losses_1", &losses, error));
    const int first = table_find(choices, "Choice_1");
    for (size_t row = 0; row < choices->rows; row++) {
        const char *name =
            first ? table_text(choices, row, 0) : pool_format(from->pool, "%zu", row + 1);
        int end = (int)choices->columns;
        while (end > first + 1 && table_is_missing(choices, row, end - 1))
            end--;
        for (int column = first; column < end; column++) {
            card_row card = blank_card(from, choices, row);
            card.subject = name;
            card.trial = column - first + 1;
            TRY(read_deck(choices, row, column, &card, error));
            if (!is_missed(from, &card)) {
                TRY(read_payoff(&wins, row, column, true, &card.win, error));
                TRY(read_payoff(&losses, row, column, false, &card.loss, error));
            }
            APPEND(from->cards, from->pool, card);
        }
    }
    return EVOKE_OK;
}

static evoke_status read_file(reader *from, const char *path, evoke_error *error)
{
    text_buffer expected = {.pool = from->pool};
    data_table table;
    for (size_t i = CHOICE; i <= TRIAL; i++)
        text_add(&expected, "%s ", from->headings[i]);
    text_add(&expected, "%s Choice_1", from->headings[SUBJECT]);
    TRY(load_table(from, path, text_string(&expected), &table, error));
    const bool wide = table_find(&table, "Choice_1") != NO_COLUMN &&
                      table_find(&table, from->headings[CHOICE]) == NO_COLUMN;
    TRY(wide ? read_wide(from, &table, error) : read_long(from, &table, error));
    from->data->files++;
    return EVOKE_OK;
}

/* Whether it belongs to a choice_ file in the list, and so is not read by itself. */
static bool is_companion(memory_pool *pool, const char *path, const name_list *files)
{
    static const char *const prefixes[] = {"wi_", "lo_", "index_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *owner = sibling(pool, path, prefixes[i], "choice_");
        for (size_t k = 0; owner && k < files->count; k++)
            if (strcmp(owner, files->items[k]) == 0)
                return true;
    }
    return false;
}

static evoke_status list_files(memory_pool *pool, const char *path, name_list *files,
                               evoke_error *error)
{
    name_list names = {0};
    const size_t before = files->count;
    const char *own = path_join(pool, path, "choices.tsv");
    if (!file_is_folder(path) ||
        (file_exists(own) && file_exists(path_join(pool, path, "run.json")))) {
        APPEND(*files, pool, file_is_folder(path) ? own : path);
        return EVOKE_OK;
    }
    TRY(file_list(pool, path, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (*name != '.' && strncasecmp(name, "participants.", 13) != 0 &&
            strncasecmp(name, "readme", 6) != 0 &&
            (text_ends_with(name, ".csv") || text_ends_with(name, ".tsv") ||
             text_ends_with(name, ".txt")))
            APPEND(*files, pool, path_join(pool, path, name));
    }
    return files->count > before ? EVOKE_OK
                                 : REFUSE(error, "%s holds no .csv, .tsv or .txt file", path);
}

static evoke_status number_decks(reader *from, evoke_error *error)
{
    const card_row *seen[EVOKE_DECKS + 1] = {0}, *any = NULL;
    for (size_t i = from->cards.count; i-- > 0;)
        if (from->cards.items[i].numbered)
            any = seen[from->cards.items[i].deck] = &from->cards.items[i];
    const card_row *zero = seen[0], *four = seen[EVOKE_DECKS];
    if (any && from->first_deck == UNKNOWN && !zero && !four)
        return REFUSE(error,
                      "%s: no deck is numbered 0 or 4, so they could count from 0 or from 1; say "
                      "which with --first-deck",
                      any->path);
    if (from->first_deck == UNKNOWN && zero && four)
        return REFUSE(error,
                      "%s:%zu has deck 0 and %s:%zu has deck 4; if 0 is a missed trial, add "
                      "--first-deck 1",
                      zero->path, zero->line, four->path, four->line);
    if (from->first_deck == 0 && four)
        return REFUSE(error, "%s:%zu: there is no deck 4 if the first deck is 0", four->path,
                      four->line);
    const int first = from->first_deck == UNKNOWN ? !zero : (int)from->first_deck;
    for (card_row *card = from->cards.items; card < from->cards.items + from->cards.count; card++)
        card->deck -= card->numbered ? first : 0; /* a 0 below the first deck is EVOKE_MISSED */
    return EVOKE_OK;
}

static evoke_status read_layout(reader *from, section *keys, evoke_error *error)
{
    section columns;
    TRY(section_open(from->pool, section_get(keys, "columns"), &columns, error));
    for (size_t i = 0; i < FIELDS; i++) {
        const char *heading = NULL;
        TRY(section_text(&columns, field_names[i], &heading, error));
        from->named[i] = heading;
        from->headings[i] = heading ? pool_format(from->pool, "%s", heading) : usual_headings[i];
        for (char *space; heading && (space = strchr(from->headings[i], ' '));)
            *space = '_'; /* a space would part two names */
    }
    TRY(section_close(&columns, error));
    from->first_deck = UNKNOWN;
    return section_get(keys, "first_deck")
               ? section_whole(keys, "first_deck", 0, 1, &from->first_deck, error)
               : EVOKE_OK;
}

evoke_status choice_files_read(const name_list *paths, section *keys,
                               const evoke_listener *listener, choice_data *data,
                               evoke_error *error)
{
    reader from = {.pool = keys->pool, .data = data};
    name_list files = {0};
    *data = (choice_data){0};
    TRY(read_layout(&from, keys, error));
    for (size_t i = 0; i < paths->count; i++)
        TRY(list_files(from.pool, paths->items[i], &files, error));
    for (size_t i = 0; i < files.count; i++)
        if (!is_companion(from.pool, files.items[i], &files))
            TRY(read_file(&from, files.items[i], error));
    if (from.cards.count == 0)
        return REFUSE(error, "give a file of choices; --help has an example");
    TRY(number_decks(&from, error));
    return choice_rows_sort(from.pool, from.cards.items, from.cards.count, listener, data, error);
}
