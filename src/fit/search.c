#include "fit/search.h"

evoke_status search_score(search_state *search, evoke_error *error)
{
    const size_t count = search->queued;
    search->evaluations += count;
    search->queued = 0;
    return objective_score(search->objective, search->shares, count, search->logliks, error);
}

evoke_status search_score_trials(search_state *search, evoke_error *error)
{
    for (size_t i = 0; i < search->crowd; i++)
        search_queue(search, search->trials[i].at);
    TRY(search_score(search, error));
    for (size_t i = 0; i < search->crowd; i++)
        search->trials[i].loglik = search->logliks[i];
    return EVOKE_OK;
}

evoke_status search_contest(search_state *search, evoke_error *error)
{
    TRY(search_score_trials(search, error));
    for (size_t i = 0; i < search->crowd; i++)
        if (search->trials[i].loglik >= search->points[i].loglik)
            search->points[i] = search->trials[i];
    return EVOKE_OK;
}
