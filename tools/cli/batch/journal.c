#include "tools/cli/batch/journal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "engine/base/hash.h"
#include "engine/base/parsing.h"

static const char FORMAT[] = "decapod resume";
enum { VERSION = 1, LONGEST_HEADER = 1 << 15, MOST_OUTCOME_VALUES = 4000000 };
enum { DIGITS = 16, KEY_AT = 2, CHECKSUM_AT = KEY_AT + DIGITS + 3 };
enum { OUTCOME_AT = CHECKSUM_AT + DIGITS + 2, ENDING = 2 };

typedef struct {
    char text[DIGITS + 1];
} hex;

static hex hex_of(uint64_t number)
{
    hex digits;
    snprintf(digits.text, sizeof digits.text, "%016" PRIx64, number);
    return digits;
}

uint64_t cli_key_with_text(uint64_t key, const char *text)
{
    return dp_hash(text ? text : "", text ? strlen(text) + 1 : 0, key);
}

uint64_t cli_key_with_file(uint64_t key, const char *path)
{
    struct stat facts;
    if (!path || stat(path, &facts) != 0)
        facts = (struct stat){.st_size = -1};
    int64_t stamp[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
    return dp_hash(stamp, sizeof stamp, cli_key_with_text(key, path));
}

json_t *cli_setting_of(const void *bytes, size_t size)
{
    return json_string(hex_of(dp_hash(bytes, size, 0)).text);
}

static dp_status check_header(const json_t *header, json_t *settings, dp_error *err)
{
    const char *format = json_string_value(json_object_get(header, "format")), *name;
    if (!format || strcmp(format, FORMAT) != 0)
        return dp_fail(err, DP_BAD_FILE, "it is damaged");
    if (json_integer_value(json_object_get(header, "version")) != VERSION)
        return dp_fail(err, DP_BAD_FILE, "it is not of version %d", VERSION);
    const json_t *earlier = json_object_get(header, "settings"), *value;
    json_object_foreach (settings, name, value) {
        if (!json_equal(value, json_object_get(earlier, name)))
            return dp_fail(err, DP_BAD_ARGUMENT, "%s is not what it was in the interrupted run",
                           name);
    }
    return DP_OK;
}

/* A line that a crash has damaged is passed over. */
static void note_place(cli_journal *journal, char *line, size_t length, off_t start)
{
    if (length <= OUTCOME_AT + ENDING)
        return;
    size_t size = length - OUTCOME_AT - ENDING;
    line[KEY_AT + DIGITS] = '\0';
    uint64_t checksum = dp_hash(line + OUTCOME_AT, size, strtoull(line + KEY_AT, NULL, 16));
    if (memcmp(line + CHECKSUM_AT, hex_of(checksum).text, DIGITS) != 0)
        return;
    journal->has_outcomes = true;
    json_object_set_new(journal->places, line + KEY_AT,
                        json_pack("[II]", (json_int_t)start + OUTCOME_AT, (json_int_t)size));
}

/* `*end` is where it ends; 0 if it is torn, and after a failure. */
static dp_status read_header(FILE *from, json_t *settings, off_t *end, dp_error *err)
{
    char line[LONGEST_HEADER];
    if (!fgets(line, sizeof line, from) || feof(from))
        return DP_OK;
    json_t *header;
    DP_TRY(dp_json_parse(line, strlen(line), LONGEST_HEADER, "it is damaged", &header, err));
    dp_status status = check_header(header, settings, err);
    json_decref(header);
    *end = status == DP_OK ? ftello(from) : 0;
    return status;
}

/* Returns where the last whole line ends. */
static off_t note_places(cli_journal *journal, off_t end)
{
    char *line = NULL;
    size_t room;
    for (ssize_t length;
         (length = getline(&line, &room, journal->file.stream)) > 0 && line[length - 1] == '\n';
         end += length)
        note_place(journal, line, (size_t)length, end);
    free(line);
    return end;
}

static dp_status write_header(cli_journal *journal, json_t *settings, dp_error *err)
{
    json_t *header =
        json_pack("{s:s, s:i, s:O}", "format", FORMAT, "version", VERSION, "settings", settings);
    char *text = json_dumps(header, JSON_COMPACT);
    dp_status status = text ? cli_output_put(&journal->file, text, err) : dp_out_of_memory(err);
    free(text);
    json_decref(header);
    return status == DP_OK ? cli_output_put(&journal->file, "\n", err) : status;
}

/* Without `resume`, outcomes of the same settings stay all the same: it may have been forgotten. */
dp_status cli_journal_open(cli_journal *journal, const char *path, json_t *settings, bool resume,
                           dp_error *err)
{
    *journal = (cli_journal){.places = resume ? json_object() : NULL};
    DP_TRY(cli_output_open_beside(path, ".resume", &journal->file, err));
    if (!journal->file.stream)
        return DP_OK;
    off_t end = 0;
    if (read_header(journal->file.stream, settings, &end, err) != DP_OK && resume) {
        journal->has_outcomes = true;
        dp_error cause = *err;
        return dp_fail(err, DP_BAD_ARGUMENT, "%s: %s; leave out --resume to start again",
                       journal->file.partial, cause.message);
    }
    if (end)
        end = note_places(journal, end);
    DP_TRY(cli_output_cut(&journal->file, end, err));
    return end ? DP_OK : write_header(journal, settings, err);
}

void cli_journal_close(cli_journal *journal, bool complete)
{
    if (journal->has_outcomes && !complete)
        cli_output_leave(&journal->file);
    cli_output_discard(&journal->file);
    json_decref(journal->places);
    *journal = (cli_journal){0};
}

json_t *cli_journal_recall(const cli_journal *journal, uint64_t key)
{
    json_int_t start, size;
    json_t *place = json_object_get(journal->places, hex_of(key).text), *outcome = NULL;
    if (!place || json_unpack(place, "[II]", &start, &size) != 0)
        return NULL;
    char *text = malloc((size_t)size);
    if (text && pread(fileno(journal->file.stream), text, (size_t)size, (off_t)start) == size)
        dp_json_parse(text, (size_t)size, MOST_OUTCOME_VALUES, "", &outcome, NULL);
    free(text);
    return outcome;
}

/* jansson writes 17 digits, so every number comes back with its bits. */
char *cli_journal_entry(const cli_journal *journal, uint64_t key, const json_t *outcome)
{
    char *text = journal->file.stream ? json_dumps(outcome, JSON_COMPACT) : NULL, *entry;
    if (!text || asprintf(&entry, "[\"%s\",\"%s\",%s]\n", hex_of(key).text,
                          hex_of(dp_hash(text, strlen(text), key)).text, text) < 0)
        entry = NULL;
    free(text);
    return entry;
}

dp_status cli_journal_add(cli_journal *journal, const char *entry, dp_error *err)
{
    if (!entry)
        return DP_OK;
    DP_TRY(cli_output_put(&journal->file, entry, err));
    journal->has_outcomes = true;
    return DP_OK;
}
