/* Reads NumPy's .npy format: a magic string, a Python dictionary as text, and the values. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/tensor.h"
#include "weights/array.h"
#include "weights/half.h"
#include "weights/mapping.h"

enum { PREAMBLE = 12, MAX_HEADER = 1024 };

typedef struct {
    size_t value_size, start;
    char kind; /* f, i or u */
    bool big_endian, column_major;
} npy_format;

size_t dp_array_count(const dp_array *array)
{
    size_t count = 1;
    for (int i = 0; i < array->rank; i++)
        count *= (size_t)array->dims[i];
    return count;
}

static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), ": ") : "";
}

static dp_status read_shape(const char *text, dp_array *out, dp_error *err)
{
    if (*text++ != '(')
        return dp_fail(err, DP_BAD_FILE, "its header has no shape");
    for (long count = 1; *text != ')'; text += strspn(text, ", ")) {
        char *end;
        long size = strtol(text, &end, 10);
        if (size < 1)
            return dp_fail(err, DP_BAD_FILE, "its shape is empty or damaged");
        if (size > DP_MAX_ELEMENTS / count || out->rank == DP_ARRAY_MAX_RANK)
            return dp_fail(err, DP_BAD_FILE, "it is past the limit of 2^28 values in %d dimensions",
                           DP_ARRAY_MAX_RANK);
        out->dims[out->rank++] = (int)size;
        count *= size;
        text = end;
    }
    return DP_OK;
}

/* Such as '<f4': byte order, kind and size. */
static dp_status read_type(const char *text, npy_format *format, dp_error *err)
{
    if (strnlen(text, 5) < 5 || text[4] != '\'' || !strchr("fiu", text[2]) ||
        !strchr(text[2] == 'f' ? "248" : "1248", text[3]))
        return dp_fail(err, DP_BAD_FILE, "its values are %.5s; save them as float32", text);
    format->big_endian = text[1] == '>';
    format->kind = text[2];
    format->value_size = (size_t)(text[3] - '0');
    return DP_OK;
}

static dp_status read_header(const dp_mapping *file, npy_format *format, dp_array *out,
                             dp_error *err)
{
    if (file->size < PREAMBLE || memcmp(file->bytes, "\x93NUMPY", 6) != 0)
        return dp_fail(err, DP_BAD_FILE, "not a NumPy .npy file");
    size_t length_bytes = file->bytes[6] == 1 ? 2 : 4, length = 0;
    memcpy(&length, file->bytes + 8, length_bytes);
    format->start = 8 + length_bytes + length;
    if (length > MAX_HEADER || format->start > file->size)
        return dp_fail(err, DP_BAD_FILE, "its header is damaged");
    char header[MAX_HEADER + 1] = {0};
    memcpy(header, file->bytes + 8 + length_bytes, length);

    DP_TRY(read_type(value_of(header, "'descr'"), format, err));
    format->column_major = *value_of(header, "'fortran_order'") == 'T';
    DP_TRY(read_shape(value_of(header, "'shape'"), out, err));
    if ((file->size - format->start) / format->value_size < dp_array_count(out))
        return dp_fail(err, DP_BAD_FILE, "it is cut short");
    return DP_OK;
}

static size_t column_major_index(const dp_array *array, size_t index)
{
    size_t turned = 0;
    for (int i = array->rank - 1; i >= 0; i--) {
        turned = turned * array->dims[i] + index % array->dims[i];
        index /= array->dims[i];
    }
    return turned;
}

static inline float value_at(const uint8_t *bytes, npy_format format, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    int spare = 64 - 8 * (int)size;
    if (format.big_endian)
        bits = __builtin_bswap64(bits) >> spare;
    if (format.kind != 'f')
        return format.kind == 'u' ? (float)bits : (float)((int64_t)(bits << spare) >> spare);
    union {
        uint64_t bits;
        double wide;
        float single;
    } value = {bits};
    return size == 8 ? (float)value.wide : size == 4 ? value.single : dp_widen((uint16_t)bits);
}

static dp_status read_array(const dp_mapping *file, dp_array *out, dp_error *err)
{
    npy_format format;
    DP_TRY(read_header(file, &format, out, err));
    size_t count = dp_array_count(out);
    out->values = malloc(count * sizeof *out->values);
    if (!out->values)
        return dp_out_of_memory(err);
    for (size_t i = 0; i < count; i++) {
        size_t index = format.column_major ? column_major_index(out, i) : i;
        const uint8_t *from = file->bytes + format.start + index * format.value_size;
        /* With a constant size, the copy is one load. */
        out->values[i] = format.value_size == 8   ? value_at(from, format, 8)
                         : format.value_size == 4 ? value_at(from, format, 4)
                         : format.value_size == 2 ? value_at(from, format, 2)
                                                  : value_at(from, format, 1);
    }
    return DP_OK;
}

dp_status dp_array_load_npy(const char *path, dp_array *out, dp_error *err)
{
    *out = (dp_array){0};
    dp_mapping file;
    dp_status status = dp_mapping_open(path, &file, err);
    if (status == DP_OK)
        status = read_array(&file, out, err);
    dp_mapping_close(&file);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "%s", path);
}
