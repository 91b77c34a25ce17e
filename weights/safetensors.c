#include "weights/safetensors.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/fail.h"
#include "engine/base/hash.h"
#include "engine/base/memory.h"
#include "engine/base/parsing.h"
#include "weights/fields.h"
#include "weights/half.h"

enum { MAX_MODEL_HEADER_MIB = 8, MAX_RANK = 16 };
static const char METADATA[] = "__metadata__";

typedef struct {
    const char *name;
    size_t begin, end;
    int value_size; /* of I8, F16 or F32 */
} extent;

static size_t data_size(const dp_safetensors *file)
{
    return file->file.size - (size_t)(file->data - file->file.bytes);
}

static dp_status read_extent(const dp_safetensors *file, const char *name, extent *out,
                             dp_error *err)
{
    const char *type;
    json_t *shape, *side;
    json_int_t begin, end;
    errno = 0;
    if (json_unpack(json_object_get(file->header, name), "{s:s, s:o, s:[II!]}", "dtype", &type,
                    "shape", &shape, "data_offsets", &begin, &end) != 0 ||
        !json_is_array(shape) || json_array_size(shape) > MAX_RANK)
        return dp_fail_parsing(err, DP_BAD_FILE, "tensor '%s' is missing or damaged", name);
    int value_size = !strcmp(type, "F32") ? 4 : !strcmp(type, "F16") ? 2 : !strcmp(type, "I8");
    if (!value_size)
        return dp_fail(err, DP_BAD_FILE, "tensor '%s' is %s, not F32, F16 or I8", name, type);
    if (begin < 0 || end < begin || (uint64_t)end > data_size(file))
        return dp_fail(err, DP_BAD_FILE, "the file is cut short: tensor '%s' lies outside it",
                       name);
    double bytes = value_size;
    size_t i;
    json_array_foreach (shape, i, side)
        bytes *= (double)json_integer_value(side);
    if (bytes != (double)(end - begin) || ((uintptr_t)file->data | (uintptr_t)begin) % value_size)
        return dp_fail(err, DP_BAD_FILE, "tensor '%s' does not match its place in the file", name);
    *out = (extent){name, (size_t)begin, (size_t)end, value_size};
    return DP_OK;
}

static dp_weights values_of(const dp_safetensors *file, extent tensor)
{
    if (tensor.value_size == 2)
        return (dp_weights){file->widened + tensor.begin / 2, (tensor.end - tensor.begin) / 2};
    return (dp_weights){(const float *)(file->data + tensor.begin),
                        (tensor.end - tensor.begin) / 4};
}

static dp_status load_values(dp_safetensors *file, extent tensor, dp_error *err)
{
    const bool half = tensor.value_size == 2;
    if (half && !file->widened) {
        dp_mapping_forget(&file->file, file->file.bytes, file->file.size);
        if (!(file->widened = dp_allocate(2 * data_size(file))))
            return dp_out_of_memory(err);
    }
    for (size_t i = tensor.begin / 2; half && i < tensor.end / 2; i++)
        file->widened[i] = dp_widen(((const uint16_t *)file->data)[i]);

    if (half)
        dp_mapping_forget(&file->file, file->data + tensor.begin, tensor.end - tensor.begin);

    dp_weights weights = values_of(file, tensor);
    int broken = 0;
#pragma omp simd reduction(| : broken)
    for (size_t i = 0; i < weights.count; i++)
        broken |= weights.values[i] * 0 != 0;
    if (broken)
        return dp_fail(err, DP_BAD_FILE, "tensor '%s' holds NaN or infinity", tensor.name);
    return DP_OK;
}

static int by_place(const void *left, const void *right)
{
    const extent *a = left, *b = right;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

static dp_status load_tensors(dp_safetensors *file, extent *extents, dp_error *err)
{
    size_t count = 0, reached = 0;
    const char *name;
    json_t *entry;
    json_object_foreach (file->header, name, entry)
        if (strcmp(name, METADATA) != 0)
            DP_TRY(read_extent(file, name, &extents[count++], err));
    qsort(extents, count, sizeof *extents, by_place);
    for (size_t i = 0; i < count; reached = extents[i++].end) {
        if (extents[i].begin != reached)
            return dp_fail(err, DP_BAD_FILE, "tensor '%s' overlaps another or leaves a gap",
                           extents[i].name);
        if (extents[i].value_size > 1)
            DP_TRY(load_values(file, extents[i], err));
    }
    if (reached != data_size(file))
        return dp_fail(err, DP_BAD_FILE, "there are bytes after its last tensor");
    return DP_OK;
}

dp_status dp_safetensors_map(const char *path, int most_mib, int most_values, dp_safetensors *file,
                             dp_error *err)
{
    *file = (dp_safetensors){0};
    DP_TRY(dp_mapping_open(path, &file->file, err));
    const uint8_t *bytes = file->file.bytes;
    uint64_t length;
    if (file->file.size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0)
        return dp_fail(err, DP_BAD_FILE,
                       "it looks like a PyTorch checkpoint; use `python -m decapod convert` first");
    if (file->file.size <= sizeof length || bytes[sizeof length] != '{')
        return dp_fail(err, DP_BAD_FILE, "not a safetensors file");
    memcpy(&length, bytes, sizeof length);
    if (length > file->file.size - sizeof length)
        return dp_fail(err, DP_BAD_FILE, "the file is cut short inside its header");
    if (length > (uint64_t)most_mib << 20)
        return dp_fail(err, DP_BAD_FILE, "its header is over the limit of %d MiB", most_mib);
    DP_TRY(dp_json_parse((const char *)bytes + sizeof length, (size_t)length, most_values,
                         "its header is damaged", &file->header, err));
    file->data = bytes + sizeof length + length;
    file->header_hash = dp_hash(bytes + sizeof length, (size_t)length, 0);
    return DP_OK;
}

dp_status dp_safetensors_peek(const char *path, dp_safetensors *out, dp_error *err)
{
    DP_TRY(dp_safetensors_map(path, MAX_MODEL_HEADER_MIB, DP_MODEL_JSON_VALUES, out, err));
    if (dp_safetensors_metadata(out, "decapod_record_format"))
        return dp_fail(err, DP_BAD_FILE, "it is an audit's record, not a model");
    if (!dp_safetensors_metadata(out, "decapod_format"))
        return dp_fail(err, DP_BAD_FILE,
                       "it holds tensors but no decapod graph; make a model with `decapod.export`");
    return DP_OK;
}

dp_status dp_safetensors_open(const char *path, dp_safetensors *out, dp_error *err)
{
    dp_status status = dp_safetensors_peek(path, out, err);
    if (status == DP_OK) {
        out->hash = dp_hash(out->file.bytes, out->file.size, 0);
        extent *extents = calloc(json_object_size(out->header), sizeof *extents);
        status = extents ? load_tensors(out, extents, err) : dp_out_of_memory(err);
        free(extents);
    }
    if (status != DP_OK)
        dp_safetensors_close(out);
    return status;
}

void dp_safetensors_close(dp_safetensors *file)
{
    json_decref(file->header);
    free(file->widened);
    dp_mapping_close(&file->file);
    *file = (dp_safetensors){0};
}

const char *dp_safetensors_metadata(const dp_safetensors *file, const char *key)
{
    return json_string_value(json_object_get(json_object_get(file->header, METADATA), key));
}

static dp_status find(const dp_safetensors *file, const char *name, bool bytes, extent *out,
                      dp_error *err)
{
    if (strcmp(name, METADATA) == 0)
        return dp_fail(err, DP_BAD_FILE, "'%s' is not a tensor", name);
    DP_TRY(read_extent(file, name, out, err));
    if (bytes != (out->value_size == 1))
        return dp_fail(err, DP_BAD_FILE, "tensor '%s' must hold %s", name, bytes ? "I8" : "floats");
    return DP_OK;
}

dp_status dp_safetensors_find(const dp_safetensors *file, const char *name, dp_weights *out,
                              dp_error *err)
{
    extent tensor;
    DP_TRY(find(file, name, false, &tensor, err));
    *out = values_of(file, tensor);
    return DP_OK;
}

dp_status dp_safetensors_find_int8(const dp_safetensors *file, const char *name,
                                   dp_int8_weights *out, dp_error *err)
{
    extent tensor;
    DP_TRY(find(file, name, true, &tensor, err));
    out->values = (const int8_t *)file->data + tensor.begin;
    out->count = tensor.end - tensor.begin;
    return DP_OK;
}

dp_status dp_safetensors_array(const dp_safetensors *file, const char *name, dp_array *out,
                               dp_error *err)
{
    extent tensor;
    json_t *entry = json_object_get(file->header, name);
    *out = (dp_array){0};
    const dp_integer_field shape = {"shape",         out->dims,         1,
                                    DP_MAX_ELEMENTS, DP_ARRAY_MAX_RANK, &out->rank};
    DP_TRY(read_extent(file, name, &tensor, err));
    if (dp_read_integers(entry, &shape, 1, NULL) != DP_OK ||
        dp_array_count(out) * sizeof(float) != tensor.end - tensor.begin)
        return dp_fail(err, DP_BAD_FILE, "tensor '%s' is not an array of F32", name);
    out->values = (float *)(file->data + tensor.begin);
    return DP_OK;
}

static json_t *describe(const dp_array *array, size_t offset)
{
    json_t *shape = json_array();
    for (int i = 0; i < array->rank; i++) {
        if (json_array_append_new(shape, json_integer(array->dims[i])) != 0) {
            json_decref(shape);
            return NULL;
        }
    }
    size_t end = offset + dp_array_count(array) * sizeof(float);
    return json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets",
                     (json_int_t)offset, (json_int_t)end);
}

dp_status dp_safetensors_write(json_t *metadata, const json_t *names, const dp_array *arrays,
                               FILE *to, dp_error *err)
{
    json_t *header = json_pack("{s:O*}", METADATA, metadata);
    size_t offset = 0, count = json_array_size(names);
    int failed = 0;
    for (size_t i = 0; i < count; offset += dp_array_count(&arrays[i++]) * sizeof(float))
        failed |= json_object_set_new(header, json_string_value(json_array_get(names, i)),
                                      describe(&arrays[i], offset));
    char *text = failed ? NULL : json_dumps(header, JSON_COMPACT);
    json_decref(header);
    if (!text)
        return dp_out_of_memory(err);
    uint64_t length = dp_align(strlen(text), 8);
    fwrite(&length, sizeof length, 1, to);
    fprintf(to, "%-*s", (int)length, text);
    free(text);
    for (size_t i = 0; i < count; i++)
        fwrite(arrays[i].values, sizeof(float), dp_array_count(&arrays[i]), to);
    return DP_OK;
}

dp_status dp_arrays_write(const dp_array *arrays, int count, FILE *to, dp_error *err)
{
    json_t *names = json_array();
    int failed = 0;
    for (int i = 0; i < count; i++)
        failed |= json_array_append_new(names, json_sprintf("output%d", i));
    dp_status status =
        failed ? dp_out_of_memory(err) : dp_safetensors_write(NULL, names, arrays, to, err);
    json_decref(names);
    return status;
}
