#include "harness.h"
#include "io/digits.h"
#include "io/table.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static evoke_status read_column(memory_pool *pool, const char *text, const char *name,
                                data_table *table, double **values, evoke_error *error)
{
    int column = 0;
    TRY(table_parse(pool, (file_content){"t", text, strlen(text), NULL}, "time gain", table,
                    error));
    TRY(table_require(table, name, &column, error));
    return table_numbers(table, column, false, values, error);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long tables are split over lines
static const char *const same_table[] = {
    "time\tgain\n0\t-1250.5\n0.015\t2\n",
    "time,gain\r\n0,-1250.5\r\n0.015,2",
    "time,gain\r0,-1250.5\r0.015,2\r",
    "\xEF\xBB\xBFTime;GAIN\n0;-1250,5\n0,015;2\n",
    "sep=;\ntime;gain\n0;-1.250,5\n0,015;2\n",
    "\"time\",\"gain\"\n\"0\",\"-1,250.5\"\n\"0.015\",\"2\"\n",
    ("Study 4, time and gain\nTime,12:30\n\n Time (s) , Gain ,\n,,\n0 , "
     "\u22121250.5,\n\n1.5E-02,+2,\n,,\n"),
    "note\tgain\ttime\n\"two\nlines\"\t-1250.5\t0\nnote\tgain\ttime\n# a remark\n\t2\t0.015\n",
    "\"time\",\"gain\"\n\"a\",0,-1250.5\n\"b\",0.015,2\n",
    "note\ttime\tgain\n1,2\t0\t-1250.5\n\t0.015\t2.000\n",
    ",time,gain\n0,0,-1250.5\n1,0.015,2\n",
};

// NOLINTEND(bugprone-suspicious-missing-comma)

TEST_EACH(a_table_reads_the_same_however_it_was_saved, COUNT_OF(same_table))
{
    memory_pool pool = {0};
    data_table table;
    double *times = NULL, *gains = NULL;
    ASSERT_OK(read_column(&pool, same_table[index], "time", &table, &times, error));
    ASSERT_OK(read_column(&pool, same_table[index], "gain", &table, &gains, error));
    ck_assert_uint_eq(table.rows, 2);
    ck_assert(times[0] == 0 && times[1] == 0.015 && gains[0] == -1250.5 && gains[1] == 2);
    pool_free(&pool);
}

TEST_EACH(a_file_that_is_split_where_it_lies_gives_the_same_cells, COUNT_OF(same_table))
{
    memory_pool pool = {0};
    data_table copied, own;
    const char *text = same_table[index];
    char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    ck_assert(file_append(path, text, strlen(text)));
    ASSERT_OK(table_read(&pool, path, "time gain", &own, error));
    unlink(path);
    g_free(path);
    ASSERT_OK(table_parse(&pool, (file_content){"t", text, strlen(text), NULL}, "time gain",
                          &copied, error));
    ck_assert(own.rows == 2 && own.columns == copied.columns && own.lines[1] == copied.lines[1] &&
              own.decimal_mark == copied.decimal_mark);
    for (size_t i = 0; i < own.rows * own.columns; i++)
        ck_assert_str_eq(own.cells[i], copied.cells[i]);
    pool_free(&pool);
}

TEST(a_byte_that_is_not_text_is_found_anywhere)
{
    char bytes[700] = {0};
    for (size_t place = 0; place + 2 < sizeof bytes; place++) {
        file_content file = {"t", memset(bytes, '\n', sizeof bytes - 1), sizeof bytes - 1, NULL};
        bytes[place] = '\xC3';
        bytes[place + 1] = '\xA9';
        ASSERT_OK(file_as_text(&file, error));
        bytes[place] = place % 2 ? '\xE9' : '\0';
        bytes[place + 1] = '\n';
        ck_assert_int_eq(file_as_text(&file, error), EVOKE_BAD_INPUT);
        ck_assert_uint_eq(strtoul(error->message + 2, NULL, 10), place + 1);
    }
}

static const char *const wrong_tables[][2] = {
    {"\n\n", "t has no table"},
    {"a,b\n1,2\n", "t:1: there is no column 'time'; the header has: a, b"},
    {"time,Gain,gain\n", "t:1: columns 2 and 3 are both called"},
    {"time,gain\n\n0,1,5\n0,1\n",
     "t:3: this row has 3 values but the header has 2; if commas also mark decimals"},
    {"time,gain\n0,\"1\n1,2\n", "t:2: a quote is opened and never closed"},
    {"time,gain\n0,1\n1,caf\xE9\n", "t:3: this is not UTF-8"},
    {"time\tgain\n0\t1,250\n",
     "t:2: gain is '1,250', whose mark could be for decimals or for thousands"},
    {"time;gain\n0;1.250\n", "whose mark could be"},
    {"time,gain\n0,NaN\n", "t:2: gain is 'NaN'; it must be a finite number"},
    {"time,gain\n0,1e999\n", "must be a finite number"},
    {"time,gain\n0,0x10\n", "must be a finite number"},
    {"time,gain\n0\n", "t:2: gain is empty"},
};

TEST_EACH(a_wrong_or_ambiguous_table_is_refused_at_its_line, COUNT_OF(wrong_tables))
{
    memory_pool pool = {0};
    data_table table;
    double *values = NULL;
    ASSERT_REFUSED(read_column(&pool, wrong_tables[index][0], "gain", &table, &values, error),
                   wrong_tables[index][1]);
    pool_free(&pool);
}

static evoke_status step_of(double step, int decimals, size_t count, size_t missing, double *found,
                            evoke_error *error)
{
    memory_pool pool = {0};
    text_buffer text = {.pool = &pool};
    data_table table;
    double *times = NULL;
    text_add(&text, "time\n");
    for (size_t i = 0; i < count; i++)
        if (i != missing)
            text_add(&text, "%.*f\n", decimals, (double)i * step);
    ASSERT_OK(read_column(&pool, text.bytes, "time", &table, &times, error));
    const evoke_status status = table_time_step(&table, times, found, error);
    pool_free(&pool);
    return status;
}

TEST(rounded_times_give_the_step_that_was_meant)
{
    const struct {
        double step;
        int decimals;
    } cases[] = {{0.015, 3}, {0.015, 2}, {1.0 / 64, 3}, {1.0 / 256, 4},
                 {2, 0},     {0.001, 3}, {1.0 / 3, 2}};
    double step = 0;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t count = 200; count < 204; count++) {
            ASSERT_OK(step_of(cases[i].step, cases[i].decimals, count, SIZE_MAX, &step, error));
            ck_assert_double_eq_tol(step, cases[i].step, 1e-15);
            ASSERT_REFUSED(step_of(cases[i].step, cases[i].decimals, count, 100, &step, error),
                           "t:102: the time step here");
        }
    ASSERT_REFUSED(step_of(0.015, 1, 9, SIZE_MAX, &step, error), "t:3: time goes from 0 to 0");
    ASSERT_REFUSED(step_of(0.015, 3, 1, SIZE_MAX, &step, error), "needs two or more");
}

TEST(any_text_and_number_survives_being_written_and_read)
{
    const char *const names[] = {"=SUM(A1)", "+x",           "-",          "@a",       "'quoted",
                                 "a\tb",     "two\nlines",   "say \"so\"", " padded ", "#1",
                                 "a;b,c",    "\u5bf9\u7167", "-3"};
    evoke_random random = evoke_random_stream(1, "", 0, "test");
    memory_pool pool = {0};
    text_buffer text = {.pool = &pool};
    double numbers[COUNT_OF(names)], *values = NULL;
    text_add(&text, "name\tgain\n");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        numbers[i] = evoke_random_normal(&random) * pow(10, (double)i * 9 - 50);
        text_cell(&text, names[i]);
        text_number(&text, numbers[i]);
        text_end_row(&text);
    }
    ck_assert_ptr_nonnull(strstr(text.bytes, "\n'=SUM(A1)\t"));
    data_table table;
    ASSERT_OK(read_column(&pool, text.bytes, "gain", &table, &values, error));
    ck_assert_uint_eq(table.rows, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ck_assert_str_eq(table_text(&table, i, 0), names[i]);
        ck_assert_double_eq(values[i], numbers[i]);
    }
    pool_free(&pool);
}

/* Ties, their neighbours and carries into a new digit are where a short cut would go wrong. */
TEST(rounding_is_right_beside_every_kind_of_tie)
{
    evoke_random random = evoke_random_stream(1, "", 0, "test");
    for (int i = 0; i < 60000; i++) {
        const int digits = 1 + i % 13;
        const double top = pow(10, digits),
                     whole = i % 5 ? floor(top * evoke_random_uniform(&random)) : top - 1,
                     tie = (whole + (i % 3) / 2.0) /
                           pow(10, floor(26 * evoke_random_uniform(&random))),
                     number = (i % 2 ? 1 : -1) * nextafter(tie, i % 7 < 2   ? 0
                                                                : i % 7 < 4 ? INFINITY
                                                                            : tie);
        char ours[DIGITS_ROOM + 1], theirs[DIGITS_ROOM];
        *digits_rounded(ours, number, digits) = '\0';
        snprintf(theirs, sizeof theirs, "%.*g", digits, number);
        if (strcmp(ours, theirs) != 0)
            ck_abort_msg("%.17g to %d digits is %s, not %s", number, digits, theirs, ours);
    }
}

TEST(numbers_are_printed_and_read_as_the_c_library_would)
{
    evoke_random random = evoke_random_stream(1, "", 0, "test");
    const double awkward[] = {5e-324, 1e-310, 9.9999999999995e-5, 0.5, 999999999999.5, 1e15, 1e308};
    for (size_t i = 0; i < 20000; i++) {
        const double size = pow(10, (evoke_random_uniform(&random) - 0.5) * (i % 2 ? 600 : 20));
        const double number =
            i < COUNT_OF(awkward) ? awkward[i] : evoke_random_normal(&random) * size;
        if (number == floor(number) && fabs(number) < 1e15)
            continue; /* these keep all their digits */
        memory_pool pool = {0};
        text_buffer rounded = {.pool = &pool}, exact = {.pool = &pool};
        double read = 0;
        text_rounded(&rounded, number);
        text_number(&exact, number);
        const bool same = strcmp(rounded.bytes, pool_format(&pool, "%.12g\t", number)) == 0 &&
                          number_as_rounded(number) == strtod(rounded.bytes, NULL) &&
                          strtod(exact.bytes, NULL) == number &&
                          text_to_number(pool_format(&pool, "%.17g", number), &read) &&
                          read == number;
        if (!same)
            ck_abort_msg("%.17g: %s, %s", number, rounded.bytes, exact.bytes);
        pool_free(&pool);
    }
    double read = 1;
    ck_assert(text_to_number("1e-999", &read) && read == 0);
    ck_assert(!text_to_number("inf", &read) && !text_to_number("1e", &read));
}

TEST(plain_lines_may_follow_or_lie_within_quoted_ones)
{
    const char *text = "time,gain,note\n0,1,\"a\nb,c\nd\"\n1,2\n2,3,e\n";
    memory_pool pool = {0};
    data_table table;
    double *gains = NULL;
    ASSERT_OK(read_column(&pool, text, "gain", &table, &gains, error));
    ck_assert(table.rows == 3 && gains[1] == 2 && gains[2] == 3 && table.lines[2] == 6);
    ck_assert_str_eq(table_text(&table, 0, 2), "a\nb,c\nd");
    ck_assert_str_eq(table_text(&table, 1, 2), "");
    ck_assert_str_eq(table_text(&table, 2, 2), "e");
    pool_free(&pool);
}
