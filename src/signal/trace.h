/* What the readers of a whole trace share. */
#ifndef SIGNAL_TRACE_H
#define SIGNAL_TRACE_H

#include <evoke/signal.h>

EVOKE_CHECKED evoke_status trace_check(const evoke_trace *trace, evoke_error *error);

/* The value at any index: beyond its ends a trace is reflected oddly, as for the band-pass. */
double trace_extended(const evoke_trace *trace, ptrdiff_t index);

#endif
