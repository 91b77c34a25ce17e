/* Dates and times as people and cameras spell them. */
#include "nets/watch/times.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "engine/base/fail.h"
#include "geometry/photo/exif.h"
#include "regress/text.h"

enum { DAY_SECONDS = 86400 };

typedef struct {
    const char *start, *at;
    int year, month, day, hour, minute, second, ms;
    bool either_way; /* 01-03-2027 */
    bool weak;       /* the digits may as well be a counter */
    bool zoned;
    int zone_minutes;
} reading;

static int digits_at(const char *text)
{
    return (int)strspn(text, "0123456789");
}

static int64_t take_digits(reading *r, int count)
{
    int64_t value = 0;
    for (; count > 0; count--)
        value = 10 * value + (*r->at++ - '0');
    return value;
}

/* A whole run of digits. */
static bool take_number(reading *r, int fewest, int most, int *out)
{
    int count = digits_at(r->at);
    if (count < fewest || count > most)
        return false;
    *out = (int)take_digits(r, count);
    return true;
}

static char take_mark(reading *r, const char *marks)
{
    return *r->at && strchr(marks, *r->at) ? *r->at++ : '\0';
}

static bool is_letter(char c)
{
    return dp_name_letter(c) >= 'a' && dp_name_letter(c) <= 'z';
}

/* A whole run of letters: `word`, or three letters or more of it. */
static bool take_word(reading *r, const char *word)
{
    int length = 0;
    while (word[length] && dp_name_letter(r->at[length]) == word[length])
        length++;
    bool found = (length >= 3 || !word[length]) && !is_letter(r->at[length]);
    r->at += found ? length : 0;
    return found;
}

static bool take_month_name(reading *r)
{
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    for (r->month = 1; r->month <= 12; r->month++)
        if (take_word(r, MONTHS[r->month - 1]))
            return true;
    return false;
}

static void take_fraction(reading *r)
{
    int count = digits_at(r->at);
    for (int i = 0; i < 3; i++)
        r->ms = 10 * r->ms + (i < count ? r->at[i] - '0' : 0);
    r->at += count;
}

/* Seconds since 1970 as if it were UTC; false for a day or time that there is not. */
static bool written_seconds(const reading *r, int64_t *out)
{
    struct tm parts = {r->second, r->minute,    r->hour,
                       r->day,    r->month - 1, .tm_year = r->year - 1900};
    *out = timegm(&parts);
    return *out != -1 && r->year >= 1900 && parts.tm_mon == r->month - 1 &&
           parts.tm_mday == r->day && r->minute < 60 && r->second < 60;
}

static const char DATE_MARKS[] = "-_./: ";

static bool take_year_first(reading *r)
{
    if (digits_at(r->at) >= 8) {
        r->year = (int)take_digits(r, 4);
        r->month = (int)take_digits(r, 2);
        r->day = (int)take_digits(r, 2);
        return r->year < 3000;
    }
    char mark = take_number(r, 4, 4, &r->year) ? take_mark(r, DATE_MARKS) : '\0';
    return mark && (take_month_name(r) || take_number(r, 1, 2, &r->month)) && *r->at++ == mark &&
           take_number(r, 1, 2, &r->day);
}

static bool take_year_last(reading *r)
{
    bool named = take_month_name(r);
    take_mark(r, named ? DATE_MARKS : "");
    if (!take_number(r, 1, 2, &r->day))
        return false;
    take_mark(r, ",");
    char mark = take_mark(r, DATE_MARKS);
    if (!named && take_month_name(r)) {
        take_mark(r, DATE_MARKS);
    } else if (!named) {
        if (!take_number(r, 1, 2, &r->month) || !mark || *r->at++ != mark)
            return false;
        int first = r->day, second = r->month;
        r->either_way = first <= 12 && second <= 12 && first != second;
        r->day = second > 12 ? second : first;
        r->month = second > 12 ? first : second;
    }
    return take_number(r, 4, 4, &r->year);
}

/* After a hyphen, digits are a zone only in ISO 8601's form: elsewhere they are a counter. */
static void take_zone(reading *r, bool iso)
{
    take_mark(r, " _");
    r->zoned = take_word(r, "z") || take_word(r, "utc") || take_word(r, "gmt");
    char sign = take_mark(r, iso || r->zoned ? "+-" : "+");
    int count = sign ? digits_at(r->at) : 0, minutes = 0;
    if (count != 4 && count != 2 && !(count == 1 && r->zoned))
        return;
    int hours = (int)take_digits(r, count == 4 ? 2 : count);
    take_mark(r, ":-_");
    bool whole = take_number(r, 2, 2, &minutes) || sign == '+' || r->zoned;
    if (whole && hours <= 14 && (minutes == 0 || minutes == 30 || minutes == 45)) {
        r->zoned = true;
        r->zone_minutes = (sign == '-' ? -1 : 1) * (60 * hours + minutes);
    }
}

static void take_half_of_day(reading *r)
{
    static const char NARROW_SPACE[] = "\u202f"; /* as macOS writes it */
    reading after = *r;
    after.at += strncmp(r->at, NARROW_SPACE, 3) == 0 ? 3 : strspn(r->at, " _-");
    bool afternoon = take_word(&after, "pm");
    if (r->hour >= 1 && r->hour <= 12 && (afternoon || take_word(&after, "am"))) {
        after.hour = r->hour % 12 + (afternoon ? 12 : 0);
        *r = after;
    }
}

static bool take_time_of_day(reading *r)
{
    static const char JOINTS[] = "-_./, ";
    r->at += strspn(r->at, JOINTS);
    bool iso = take_mark(r, "Tt");
    take_word(r, "at");
    r->at += strspn(r->at, JOINTS);
    int count = digits_at(r->at);
    if (count == 4 || count >= 6) {
        r->hour = (int)take_digits(r, 2);
        r->minute = (int)take_digits(r, 2);
        r->second = (int)take_digits(r, count == 4 ? 0 : 2);
        r->weak = count == 4 && !iso;
    } else {
        char mark = take_number(r, 1, 2, &r->hour) ? take_mark(r, "-_.:/ hH") : '\0';
        if (!mark || !take_number(r, 2, 2, &r->minute))
            return false;
        if (take_mark(r, is_letter(mark) ? "mM" : (char[]){mark, '\0'}) &&
            take_number(r, 2, 2, &r->second))
            take_mark(r, "sS");
    }
    take_mark(r, ".,");
    take_fraction(r);
    take_half_of_day(r);
    take_zone(r, iso || strchr(r->start, ':'));
    return true;
}

/* Seconds since 1970, or their thousandths, millionths or billionths, from 2001 to 2039. */
static bool take_epoch(reading *r)
{
    int count = digits_at(r->at);
    reading dated = *r;
    int64_t seconds;
    if (count < 10 || count > 19 || count % 3 != 1 ||
        (take_year_first(&dated) && dated.year >= 2000 && written_seconds(&dated, &seconds)))
        return false;
    seconds = take_digits(r, 10);
    take_mark(r, count == 10 ? "." : "");
    take_fraction(r);
    struct tm parts;
    gmtime_r(&(time_t){(time_t)seconds}, &parts);
    *r = (reading){r->start,      r->at,         parts.tm_year + 1900, parts.tm_mon + 1,
                   parts.tm_mday, parts.tm_hour, parts.tm_min,         parts.tm_sec,
                   r->ms,         .weak = true,  .zoned = true};
    return seconds >= 1000000000 && seconds < 2200000000;
}

static int64_t local_offset(int64_t utc_seconds)
{
    struct tm parts;
    return localtime_r(&(time_t){(time_t)utc_seconds}, &parts) ? parts.tm_gmtoff : 0;
}

/* A local time has the offset of the day before, that of the day after, or, as summer time ends,
 * both. One that summer time skips is from a clock that was not put forward. */
static dp_time place_in_time(const reading *r, int64_t written)
{
    int64_t offset = 60 * (int64_t)r->zone_minutes, repeat = 0;
    if (!r->zoned) {
        int64_t old = local_offset(written - DAY_SECONDS),
                new = local_offset(written + DAY_SECONDS);
        bool old_holds = local_offset(written - old) == old;
        bool new_holds = local_offset(written - new) == new;
        offset = new_holds && !old_holds ? new : old;
        repeat = new_holds && old_holds ? old - new : 0;
    }
    return (dp_time){1000 * (written - offset) + r->ms, 1000 * written + r->ms, 1000 * repeat};
}

static dp_status find_time(const char *text, reading *r, dp_time *out, dp_error *err)
{
    static bool (*const FORMS[])(reading *) = {take_year_first, take_year_last, take_epoch};
    for (int form = 0; form < 3; form++)
        for (const char *at = text; *at; at += digits_at(at) ? digits_at(at) : 1) {
            int64_t written;
            *r = (reading){.start = at, .at = at};
            if (!FORMS[form](r) || (!r->zoned && !take_time_of_day(r)) ||
                !written_seconds(r, &written))
                continue;
            *out = place_in_time(r, written);
            return r->either_way ? dp_fail(err, DP_BAD_DATA,
                                           "its day and month could be either way round; "
                                           "put the year first, as in 2027-03-01_14-30-00")
                                 : DP_OK;
        }
    return dp_fail(err, DP_BAD_DATA, "it holds no date and time, such as 2027-03-01_14-30-00");
}

dp_status dp_time_read(const char *text, dp_time *out, dp_error *err)
{
    reading r;
    dp_status status = find_time(text, &r, out, err);
    return status == DP_OK ? DP_OK : dp_fail_in(err, status, "'%s'", text);
}

dp_status dp_time_of_file(const char *path, const char *name, dp_time *out, size_t *prefix,
                          dp_error *err)
{
    reading r = {0};
    const char *slash = strrchr(name, '/');
    dp_status status = find_time(slash ? slash + 1 : name, &r, out, err);
    if (status != DP_OK && slash)
        status = find_time(name, &r, out, err);
    *prefix = status == DP_OK ? (size_t)(r.start - name) : 0;
    dp_time taken;
    if ((status != DP_OK || r.weak) && !find_time(dp_exif_time(path).text, &r, &taken, NULL)) {
        *out = taken;
        return DP_OK;
    }
    return status == DP_OK ? DP_OK
                           : dp_fail_in(err, status, "no time in its EXIF, and as for its name");
}

bool dp_is_date(const char *text, size_t length)
{
    reading year_first = {.start = text, .at = text}, year_last = year_first;
    reading *r = take_year_first(&year_first) ? &year_first
                 : take_year_last(&year_last) ? &year_last
                                              : NULL;
    int64_t seconds;
    const char *end = text + length;
    return r && r->at <= end && written_seconds(r, &seconds) &&
           (r->at == end || (take_time_of_day(r) && r->at == end));
}

dp_time_text dp_time_print(int64_t utc_ms)
{
    int64_t seconds = utc_ms / 1000 - (utc_ms % 1000 < 0), offset = local_offset(seconds);
    struct tm parts = {0};
    gmtime_r(&(time_t){(time_t)(seconds + offset)}, &parts);
    dp_time_text out;
    size_t length = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    int minutes = abs((int)offset) / 60;
    if (offset && length)
        snprintf(out.text + length - 1, sizeof out.text - length, "%c%02d:%02d",
                 offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return out;
}
