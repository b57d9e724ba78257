/* Rows of events as decisions in a world of episodes, a row each. */
#include "pipeline/study/events.h"
#include "pipeline/study/outside.h"

#include <string.h>

static evoke_status read_optional(const data_table *table, size_t row, int column, double *number,
                                  evoke_error *error)
{
    *number = 0;
    return table_is_missing(table, row, column) ? EVOKE_OK
                                                : table_number(table, row, column, number, error);
}

static bool kills(const study_group *group, const evoke_decision *made)
{
    return group->positions && made->action == EVOKE_FIRE &&
           made->state / 2 == (int)group->positions / 2;
}

/* What the table leaves out follows from the next row, or from the rules of the game. */
static void complete_decisions(const study_group *group, evoke_decision *decisions, size_t count)
{
    for (evoke_decision *now = decisions; now < decisions + count; now++) {
        now->result.done |= now + 1 == decisions + count;
        if (now->result.state == EVOKE_MISSING && !now->result.done)
            now->result.state = now[1].state;
        if (now->result.state == EVOKE_MISSING && kills(group, now))
            now->result.state = now->state | 1;
    }
}

/* Whether a run's last DOOM episode stops with no kill and time in hand, as when a person quits. */
static bool is_cut_off(const evoke_decision *decisions, size_t count)
{
    double tics = 0;
    for (size_t i = count; i-- > 0 && (i + 1 == count || !decisions[i].result.done);) {
        if (decisions[i].result.tics == 0)
            return false; /* the table does not say */
        tics += decisions[i].result.tics;
    }
    return decisions[count - 1].result.reward < 0 && tics < EVOKE_DOOM_MOST_TICS;
}

evoke_status events_read_decisions(event_reader *events, study_group *group,
                                   const recorded_run *run, evoke_error *error)
{
    const data_table *table = run->table;
    const evoke_labels *labels = &events->model->labels;
    /* A recording of five positions also serves an agent that tells three apart. */
    double positions = 0;
    TRY(read_optional(table, run->rows.items[0], table_find(table, "positions"), &positions,
                      error));
    const bool merges = group->positions == 3 && positions == 5;
    const char *const *names = merges ? doom_states : labels->state[0];
    const size_t states = merges ? COUNT_OF(doom_states) : events->model->shape.states[0],
                 first = events->decisions.count;
    const int episode = table_find(table, "episode"), next = table_find(table, "next_state"),
              reward = table_find(table, "reward"), tics = table_find(table, "tics");
    const int epoch = table_find(table, "epoch");
    int state = 0, action = 0;
    TRY(table_require(table, "state outcome", &state, error));
    TRY(table_require(table, "action", &action, error));
    group->rewarded &= reward != NO_COLUMN && episode != NO_COLUMN;
    for (size_t i = 0; i < run->rows.count; i++) {
        const size_t row = run->rows.items[i];
        evoke_decision made = {0};
        double length = 0;
        if (epoch != NO_COLUMN && strcmp(table_text(table, row, epoch), "1") != 0)
            return REFUSE_ROW(
                table, row, error,
                "this agent imagines its later epochs, so each row is one decision, with epoch 1");
        TRY(events_start_trial(events, error));
        TRY(events_read_onset(events, row, 0, error));
        TRY(events_find_named(events, row, table_text(table, row, state), "state", names, states,
                              &made.state, error));
        TRY(events_read_named(events, row, action, "action", labels->action[0],
                              events->model->shape.actions[0], &made.action, error));
        TRY(events_read_named(events, row, next, "state", names, states, &made.result.state,
                              error));
        if (merges)
            made.state = doom_merge_positions(made.state);
        if (merges && made.result.state != EVOKE_MISSING)
            made.result.state = doom_merge_positions(made.result.state);
        TRY(read_optional(table, row, reward, &made.result.reward, error));
        TRY(read_optional(table, row, tics, &length, error));
        if (length < 0 || length > 1e9)
            return REFUSE_ROW(table, row, error, "tics is %g; it must be from 0 to 1e9", length);
        made.result.tics = (int)length;
        if (episode == NO_COLUMN)
            made.result.done = kills(group, &made);
        else
            made.result.done = i + 1 < run->rows.count &&
                               strcmp(table_text(table, row, episode),
                                      table_text(table, run->rows.items[i + 1], episode)) != 0;
        APPEND(events->decisions, events->pool, made);
        APPEND(events->cut_off, events->pool, false);
    }
    complete_decisions(group, events->decisions.items + first, run->rows.count);
    events->cut_off.items[events->cut_off.count - 1] =
        group->positions && is_cut_off(events->decisions.items + first, run->rows.count);
    return EVOKE_OK;
}
