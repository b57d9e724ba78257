#include "io/imaging.h"

#include "io/nifti.h"

#include <stdio.h>
#include <zlib.h>

static void add_floats(text_buffer *bytes, const evoke_trace *traces, size_t count, double baseline)
{
    for (size_t sample = 0; sample < traces->samples; sample++)
        for (size_t i = 0; i < count; i++) {
            const float value = (float)(baseline + traces[i].values[sample]);
            text_add_bytes(bytes, &value, sizeof value);
        }
}

/* The format spells a comma as \1, and has no way to spell a line break. */
static void add_field(text_buffer *text, const char *field)
{
    for (; *field; field++)
        if (*field == ',')
            text_add(text, "\\1");
        else
            text_add_bytes(text, *field == '\n' || *field == '\r' ? " " : field, 1);
}

void brainvision_describe(memory_pool *pool, const char *stem, const eeg_channels *channels,
                          const eeg_marker *markers, size_t marker_count, brainvision_files *files)
{
    *files = (brainvision_files){{.pool = pool}, {.pool = pool}, {.pool = pool}};
    text_add(&files->header,
             "Brain Vision Data Exchange Header File Version 1.0\n; Simulated by evoke; not a "
             "recording.\n\n"
             "[Common "
             "Infos]\nCodepage=UTF-8\nDataFile=%s.eeg\nMarkerFile=%s.vmrk\nDataFormat="
             "BINARY\nDataOrientation=MULTIPLEXED\n"
             "NumberOfChannels=%zu\nSamplingInterval=%s\n\n[Binary "
             "Infos]\nBinaryFormat=%s\n\n[Channel Infos]\n",
             stem, stem, channels->count, format_number(pool, 1e6 * channels->step_seconds, 15),
             channels->resolutions ? "INT_16" : "IEEE_FLOAT_32");
    for (size_t i = 0; i < channels->count; i++) {
        text_add(&files->header, "Ch%zu=", i + 1);
        add_field(&files->header, channels->names[i]);
        if (channels->resolutions)
            text_add(&files->header, ",,%s,µV\n", format_number(pool, channels->resolutions[i], 9));
        else
            text_add(&files->header, ",,1,n/a\n");
    }
    text_add(&files->markers,
             "Brain Vision Data Exchange Marker File, Version 1.0\n\n[Common "
             "Infos]\nCodepage=UTF-8\nDataFile=%s.eeg\n\n[Marker Infos]\n",
             stem);
    for (size_t i = 0; i < marker_count; i++) {
        text_add(&files->markers, "Mk%zu=Stimulus,", i + 1);
        if (markers[i].name)
            add_field(&files->markers, markers[i].name);
        else
            text_add(&files->markers, "S%3zu", markers[i].code);
        text_add(&files->markers, ",%zu,1,0\n", markers[i].sample + 1);
    }
}

void brainvision_write(memory_pool *pool, const char *stem, const evoke_trace *channels,
                       const char *const *names, size_t count, const eeg_marker *markers,
                       size_t marker_count, brainvision_files *files)
{
    brainvision_describe(pool, stem, &(eeg_channels){names, count, channels->step_seconds, NULL},
                         markers, marker_count, files);
    add_floats(&files->samples, channels, count, 0);
}

static evoke_status make_header(const nifti_grid *grid, size_t scans, double tr, short space,
                                nifti_header *header, evoke_error *error)
{
    const float mm = (float)grid->voxel_mm, x = (float)grid->origin[0], y = (float)grid->origin[1],
                z = (float)grid->origin[2];
    if (scans > INT16_MAX)
        return REFUSE(error, "a run has %zu scans and NIfTI holds %d at most; use a longer TR",
                      scans, INT16_MAX);
    *header = (nifti_header){
        .sizeof_hdr = sizeof *header,
        .dim = {4, (short)grid->sizes[0], (short)grid->sizes[1], (short)grid->sizes[2],
                (short)scans, 1, 1, 1},
        .pixdim = {1, mm, mm, mm, (float)tr, 1, 1, 1},
        .datatype = NIFTI_TYPE_FLOAT32,
        .bitpix = 32,
        .vox_offset = sizeof *header + sizeof(nifti_extender),
        .scl_slope = 1,
        .xyzt_units = NIFTI_UNITS_MM | NIFTI_UNITS_SEC,
        .qform_code = space,
        .sform_code = space,
        .qoffset_x = x,
        .qoffset_y = y,
        .qoffset_z = z,
        .srow_x = {mm, 0, 0, x},
        .srow_y = {0, mm, 0, y},
        .srow_z = {0, 0, mm, z},
        .magic = "n+1",
    };
    snprintf(header->descrip, sizeof header->descrip, "Simulated by evoke; %s",
             space == NIFTI_XFORM_MNI_152 ? "regions in MNI space" : "one voxel for each region");
    return EVOKE_OK;
}

evoke_status nifti_write(text_buffer *bytes, const evoke_trace *voxels, size_t count,
                         double baseline, evoke_error *error)
{
    nifti_header header;
    TRY(make_header(&(nifti_grid){.sizes = {count, 1, 1}, .voxel_mm = 1}, voxels->samples,
                    voxels->step_seconds, NIFTI_XFORM_SCANNER_ANAT, &header, error));
    text_add_bytes(bytes, &header, sizeof header);
    text_add_bytes(bytes, &(nifti_extender){{0}}, sizeof(nifti_extender));
    add_floats(bytes, voxels, count, baseline);
    return EVOKE_OK;
}

struct nifti_stream {
    z_stream zip;
    size_t volume_bytes, scans_left;
};

static void end_zip(void *zip)
{
    deflateEnd(zip);
}

static evoke_status add_zipped(z_stream *zip, const void *data, size_t size, bool last,
                               text_buffer *bytes, evoke_error *error)
{
    unsigned char block[1 << 14];
    zip->next_in = (unsigned char *)data;
    zip->avail_in = (unsigned)size;
    do {
        zip->next_out = block;
        zip->avail_out = sizeof block;
        if (deflate(zip, last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
            return FAIL(error, "zlib could not compress an image");
        text_add_bytes(bytes, block, sizeof block - zip->avail_out);
    } while (zip->avail_out == 0);
    return EVOKE_OK;
}

evoke_status nifti_begin(text_buffer *bytes, const nifti_grid *grid, size_t scans, double tr,
                         nifti_stream **stream, evoke_error *error)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS, LEVEL = 2, MEMORY_LEVEL = 8 };
    nifti_header header;
    nifti_stream *made;
    if (scans == 0)
        return REFUSE(error, "a run ends before its first scan; use a shorter TR");
    TRY(make_header(grid, scans, tr, NIFTI_XFORM_MNI_152, &header, error));
    ALLOCATE(made, bytes->pool, 1);
    made->volume_bytes = grid->sizes[0] * grid->sizes[1] * grid->sizes[2] * sizeof(float);
    made->scans_left = scans;
    if (deflateInit2(&made->zip, LEVEL, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return OUT_OF_MEMORY(error);
    TRY(pool_adopt(bytes->pool, &made->zip, end_zip, error));
    *stream = made;
    TRY(add_zipped(&made->zip, &header, sizeof header, false, bytes, error));
    return add_zipped(&made->zip, &(nifti_extender){{0}}, sizeof(nifti_extender), false, bytes,
                      error);
}

evoke_status nifti_add(nifti_stream *stream, const float *volume, text_buffer *bytes,
                       evoke_error *error)
{
    return add_zipped(&stream->zip, volume, stream->volume_bytes, --stream->scans_left == 0, bytes,
                      error);
}
