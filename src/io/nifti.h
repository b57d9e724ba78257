/* The 348 bytes that open a NIfTI-1 image (Cox et al. 2004), under the standard's names. */
#ifndef IO_NIFTI_H
#define IO_NIFTI_H

#include <stdint.h>

enum {
    NIFTI_TYPE_UINT8 = 2,
    NIFTI_TYPE_INT16 = 4,
    NIFTI_TYPE_INT32 = 8,
    NIFTI_TYPE_FLOAT32 = 16,
    NIFTI_TYPE_FLOAT64 = 64,
    NIFTI_TYPE_INT8 = 256,
    NIFTI_TYPE_UINT16 = 512,
    NIFTI_TYPE_UINT32 = 768,
    NIFTI_TYPE_INT64 = 1024,
    NIFTI_TYPE_UINT64 = 1280
};
enum { NIFTI_UNITS_METER = 1, NIFTI_UNITS_MM = 2, NIFTI_UNITS_MICRON = 3, NIFTI_UNITS_SEC = 8 };
enum { NIFTI_XFORM_SCANNER_ANAT = 1, NIFTI_XFORM_MNI_152 = 4 };

/* Fields that evoke leaves at zero are named by the byte at which they start. */
typedef struct {
    int32_t sizeof_hdr;
    char unused_4[36];
    int16_t dim[8];
    char unused_56[14];
    int16_t datatype, bitpix, unused_74;
    float pixdim[8], vox_offset, scl_slope, scl_inter;
    char unused_120[3], xyzt_units, unused_124[24], descrip[80], unused_228[24];
    int16_t qform_code, sform_code;
    float quatern_b, quatern_c, quatern_d, qoffset_x, qoffset_y, qoffset_z;
    float srow_x[4], srow_y[4], srow_z[4];
    char unused_328[16], magic[4];
} nifti_header;
_Static_assert(sizeof(nifti_header) == 348, "the header has no padding");

/* Follows the header. Zeros say that there are no extensions. */
typedef struct {
    char flags[4];
} nifti_extender;

#endif
