#include "tools/cli/common/json_lines.h"

#include <math.h>
#include <stdlib.h>

#include "tools/cli/cli.h"
#include "weights/fields.h"

enum { STYLE = JSON_COMPACT | JSON_REAL_PRECISION(7) };

json_t *cli_json_text(const char *text)
{
    return text && *text ? dp_json_string(text) : json_null();
}

json_t *cli_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void cli_json_append(json_t **list, json_t *value)
{
    if (json_array_append_new(*list, value)) {
        json_decref(*list);
        *list = NULL;
    }
}

void cli_json_merge(json_t **object, json_t *more)
{
    if (json_object_update_new(*object, more)) {
        json_decref(*object);
        *object = NULL;
    }
}

void cli_json_line(json_t *value, FILE *to)
{
    if (!value)
        exit(cli_refuse("out of memory")); /* a row must never go missing in silence */
    json_dumpf(value, to, STYLE);
    fputc('\n', to);
    json_decref(value);
}

json_t *cli_json_printed(json_t *value)
{
    char *text = json_dumps(value, STYLE);
    json_t *line = text ? json_sprintf("%s\n", text) : NULL;
    free(text);
    json_decref(value);
    return line;
}
