/* JSON output, a value to a line. */
#ifndef DP_CLI_JSON_LINES_H
#define DP_CLI_JSON_LINES_H

#include <jansson.h>
#include <stdio.h>

/* null for NULL or empty text; else as dp_json_string. */
json_t *cli_json_text(const char *text);

/* null for NaN or infinity. */
json_t *cli_json_number(double value);

/* Takes the value. If that is NULL or memory runs out, the list is freed and stays NULL. */
void cli_json_append(json_t **list, json_t *value);

/* The same for two objects: the first gets the second's members. */
void cli_json_merge(json_t **object, json_t *more);

/* Writes numbers to seven digits, and frees the value. */
void cli_json_line(json_t *value, FILE *to);

/* The same line as a string; NULL for NULL, or without memory. */
json_t *cli_json_printed(json_t *value);

#endif
