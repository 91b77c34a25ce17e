/* A pipe that holds nothing but the starts of frames must cost no more than its length. Were the
 * buffer searched or moved for each, these would take hours. */
#include "tests/unit.h"

#include <string.h>

#include "geometry/frames/stream.h"

typedef struct {
    const char *header, *start;
    size_t starts, given;
} source;

static size_t repeat(void *user, uint8_t *to, size_t room)
{
    source *from = user;
    const size_t header = strlen(from->header), start = strlen(from->start);
    size_t size = 0;
    for (; size < room && from->given < header + from->starts * start; from->given++)
        to[size++] = from->given < header ? from->header[from->given]
                                          : from->start[(from->given - header) % start];
    return size;
}

static void each_is_a_damaged_frame(void **state)
{
    source *from = *state;
    from->starts = (size_t)rounds(400000);
    dp_stream stream = {.read = repeat, .user = from};
    size_t frames = 0;
    for (bool found = true; found; frames += found) {
        dp_encoded frame;
        assert_ok(dp_stream_next(&stream, &frame, &found, &err));
        assert_null(frame.bytes);
    }
    assert_int_equal(frames, from->starts);
    dp_stream_close(&stream);
}

#define CASE(label, header, start)                                                                 \
    {                                                                                              \
        label, each_is_a_damaged_frame, .initial_state = &(source){header, start, 0, 0},           \
    }

int main(void)
{
    const struct CMUnitTest cases[] = {
        CASE("png", "", "\x89PNG\r\n\x1a\n"),
        CASE("y4m", "YUV4MPEG2 W4000 H3000\n", "FRAME\n"),
    };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
