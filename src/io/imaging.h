/* Signals in the formats of EEG and MRI software. */
#ifndef IO_IMAGING_H
#define IO_IMAGING_H

#include "io/text.h"

#include <evoke/signal.h>

typedef struct {
    size_t sample; /* from 0 */
    size_t code;
} eeg_marker;

/* BrainVision's three files, which name each other by `stem`. Channels share a length and step. */
typedef struct {
    text_buffer header, markers, samples;
} brainvision_files;

void brainvision_write(memory_pool *pool, const char *stem, const evoke_trace *channels,
                       const char *const *names, size_t count, const eeg_marker *markers,
                       size_t marker_count, brainvision_files *files);

/* A NIfTI-1 image with one voxel for each trace, along x, holding `baseline` plus the trace. */
EVOKE_CHECKED evoke_status nifti_write(text_buffer *bytes, const evoke_trace *voxels, size_t count,
                                       double baseline, evoke_error *error);

#endif
