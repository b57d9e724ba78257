#include "export/atlas.h"

#include "io/nifti.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

enum { MOST_VOXELS = 1 << 26, MOST_BYTES = 1 << 29, MOST_LABEL = 1 << 24 };

static evoke_status unzip(memory_pool *pool, file_content *file, evoke_error *error)
{
    unsigned char block[1 << 14];
    text_buffer plain = {.pool = pool};
    z_stream zip = {.next_in = (unsigned char *)file->bytes, .avail_in = (unsigned)file->size};
    int state = inflateInit2(&zip, 16 + MAX_WBITS);
    while (state == Z_OK && plain.length <= MOST_BYTES) {
        zip.next_out = block;
        zip.avail_out = sizeof block;
        state = inflate(&zip, Z_NO_FLUSH);
        text_add_bytes(&plain, block, sizeof block - zip.avail_out);
        if (state == Z_STREAM_END && zip.avail_in && *zip.next_in == 0x1f)
            state = inflateReset(&zip); /* a gzip file may have several members */
    }
    inflateEnd(&zip);
    TRY(pool_check(pool, error));
    if (state != Z_STREAM_END)
        return REFUSE(error, "%s is damaged, or holds over %d MB; give a 3-D image of labels",
                      file->name, MOST_BYTES >> 20);
    file->bytes = text_string(&plain);
    file->size = plain.length;
    return EVOKE_OK;
}

/* clang-format off */
#define LABEL_TYPES(X) \
    X(UINT8, uint8_t) X(INT8, int8_t) X(UINT16, uint16_t) X(INT16, int16_t) X(UINT32, uint32_t) \
    X(INT32, int32_t) X(UINT64, uint64_t) X(INT64, int64_t) X(FLOAT32, float) X(FLOAT64, double)
/* clang-format on */

/* Reads a value if `bytes` is given. Returns the type's width, or 0 if it is unknown. */
static size_t read_value(int type, const char *bytes, double *value)
{
#define READ(NAME, Type)                                                                           \
    if (type == NIFTI_TYPE_##NAME) {                                                               \
        Type stored = 0;                                                                           \
        if (bytes)                                                                                 \
            memcpy(&stored, bytes, sizeof stored);                                                 \
        *value = (double)stored;                                                                   \
        return sizeof stored;                                                                      \
    }
    LABEL_TYPES(READ)
    return 0;
}

static void swap_bytes(void *values, size_t width, size_t count)
{
    for (char *value = values; count-- > 0; value += width) {
        char before[sizeof(double)] = {0};
        memcpy(before, value, width);
        for (size_t i = 0; i < width; i++)
            value[i] = before[width - 1 - i];
    }
}

/* The fields that are read, in runs of one width. */
static void swap_header(nifti_header *header)
{
#define SWAP(first, count)                                                                         \
    swap_bytes((char *)header + offsetof(nifti_header, first), sizeof header->first, count)
    SWAP(sizeof_hdr, 1);
    SWAP(dim[0], 8);
    SWAP(datatype, 1);
    SWAP(pixdim[0], 11);
    SWAP(qform_code, 2);
    SWAP(quatern_b, 18);
}

static void read_qform(const nifti_header *header, double to_mni[3][4])
{
    const double b = header->quatern_b, c = header->quatern_c, d = header->quatern_d,
                 a = sqrt(fmax(0, 1 - b * b - c * c - d * d));
    const double turn[3][3] = {{1 - 2 * (c * c + d * d), 2 * (b * c - a * d), 2 * (b * d + a * c)},
                               {2 * (b * c + a * d), 1 - 2 * (b * b + d * d), 2 * (c * d - a * b)},
                               {2 * (b * d - a * c), 2 * (c * d + a * b), 1 - 2 * (b * b + c * c)}};
    const double offset[3] = {header->qoffset_x, header->qoffset_y, header->qoffset_z};
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; j < 3; j++)
            to_mni[i][j] =
                turn[i][j] * header->pixdim[j + 1] * (j == 2 && header->pixdim[0] < 0 ? -1 : 1);
        to_mni[i][3] = offset[i];
    }
}

static evoke_status read_affine(const nifti_header *header, label_atlas *atlas, evoke_error *error)
{
    const float *rows[3] = {header->srow_x, header->srow_y, header->srow_z};
    double(*m)[4] = atlas->to_mni, cofactors[3][3], determinant = 0;
    if (header->sform_code > 0)
        for (size_t i = 0; i < 12; i++)
            m[i / 4][i % 4] = rows[i / 4][i % 4];
    else if (header->qform_code > 0)
        read_qform(header, m);
    const int unit = header->xyzt_units & 7;
    for (size_t i = 0; i < 12; i++)
        m[i / 4][i % 4] *= unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
    for (size_t i = 0; i < 3; i++) {
        for (size_t j = 0; j < 3; j++)
            cofactors[i][j] = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                              m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
        determinant += m[i][0] * cofactors[i][0];
    }
    if (!isnormal(determinant) || !isfinite(m[0][3] + m[1][3] + m[2][3]))
        return REFUSE(
            error,
            "%s does not say where its voxels are; give it an sform or a qform in MNI millimetres",
            atlas->name);
    for (size_t i = 0; i < 9; i++)
        atlas->from_mni[i / 3][i % 3] = cofactors[i % 3][i / 3] / determinant;
    return EVOKE_OK;
}

static evoke_status read_labels(const nifti_header *header, bool swapped, const char *bytes,
                                size_t count, label_atlas *atlas, evoke_error *error)
{
    double value = 0;
    const size_t width = read_value(header->datatype, NULL, &value);
    const bool scaled = isnormal(header->scl_slope);
    const double slope = scaled ? header->scl_slope : 1,
                 intercept = scaled && isfinite(header->scl_inter) ? header->scl_inter : 0,
                 /* Labels that were saved with a scale come back a little off. */
        slack = 1e-3 + (slope == 1 ? 0 : fabs(slope) / 2);
    for (size_t i = 0; i < count; i++) {
        char stored[sizeof(double)] = {0};
        memcpy(stored, bytes + i * width, width);
        swap_bytes(stored, width, swapped);
        read_value(header->datatype, stored, &value);
        value = isnan(value) ? 0 : value * slope + intercept;
        if (!(fabs(value - round(value)) <= slack && fabs(value) <= MOST_LABEL))
            return REFUSE(error,
                          "%s holds %.8g, and a label is a whole number up to %d; threshold a map "
                          "of probabilities, and resample labels by the nearest neighbour",
                          atlas->name, value, MOST_LABEL);
        atlas->labels[i] = (float)round(value);
    }
    return EVOKE_OK;
}

evoke_status atlas_read(memory_pool *pool, file_content file, label_atlas *atlas,
                        evoke_error *error)
{
    nifti_header header = {0};
    size_t count = 1;
    *atlas = (label_atlas){.name = file.name};
    if (file.size > 2 && memcmp(file.bytes, "\x1f\x8b", 2) == 0)
        TRY(unzip(pool, &file, error));
    if (file.size >= sizeof header)
        memcpy(&header, file.bytes, sizeof header);
    const bool swapped = header.sizeof_hdr != sizeof header;
    if (swapped)
        swap_header(&header);
    const size_t width = read_value(header.datatype, NULL, &(double){0});
    if (header.sizeof_hdr != sizeof header || memcmp(header.magic, "n+1", 4) != 0 || width == 0)
        return REFUSE(error,
                      "%s is not a NIfTI-1 image of numbers; save it as .nii or .nii.gz, "
                      "and not as NIfTI-2",
                      file.name);
    bool is_volume = header.dim[0] >= 3 && header.dim[0] <= 7;
    for (int axis = 1; is_volume && axis <= header.dim[0]; axis++)
        is_volume = axis <= 3 ? header.dim[axis] > 0 : header.dim[axis] == 1;
    for (size_t axis = 0; is_volume && axis < 3; axis++) {
        atlas->sizes[axis] = (size_t)header.dim[axis + 1];
        count *= atlas->sizes[axis];
    }
    if (!is_volume || count > MOST_VOXELS)
        return REFUSE(error, "%s must be one 3-D image of labels, of at most %d voxels", file.name,
                      MOST_VOXELS);
    const double start = fmax(header.vox_offset, sizeof header + sizeof(nifti_extender));
    if (start + (double)(count * width) > (double)file.size)
        return REFUSE(error, "%s is shorter than its header says; copy it again", file.name);
    TRY(read_affine(&header, atlas, error));
    ALLOCATE(atlas->labels, pool, count);
    return read_labels(&header, swapped, file.bytes + (size_t)start, count, atlas, error);
}

double atlas_label_at(const label_atlas *atlas, const double mni[3])
{
    size_t voxel = 0;
    for (size_t i = 3; i-- > 0;) {
        double index = 0;
        for (size_t j = 0; j < 3; j++)
            index += atlas->from_mni[i][j] * (mni[j] - atlas->to_mni[j][3]);
        index = floor(index + 0.5);
        if (!(index >= 0 && index < (double)atlas->sizes[i]))
            return 0;
        voxel = voxel * atlas->sizes[i] + (size_t)index;
    }
    return atlas->labels[voxel];
}

bool atlas_centre(const label_atlas *atlas, double label, double mni[3])
{
    double sums[3] = {0}, found = 0;
    for (size_t voxel = 0; voxel < atlas->sizes[0] * atlas->sizes[1] * atlas->sizes[2]; voxel++) {
        if (atlas->labels[voxel] != label)
            continue;
        for (size_t axis = 0, rest = voxel; axis < 3; rest /= atlas->sizes[axis++])
            sums[axis] += (double)(rest % atlas->sizes[axis]);
        found++;
    }
    for (size_t i = 0; found > 0 && i < 3; i++) {
        mni[i] = atlas->to_mni[i][3];
        for (size_t j = 0; j < 3; j++)
            mni[i] += atlas->to_mni[i][j] * sums[j] / found;
    }
    return found > 0;
}
