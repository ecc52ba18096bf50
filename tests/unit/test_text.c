#include "tests/unit/unit.h"

#include "daemon/engine/page.h"
#include "daemon/store/drivers/schemes/schemes.h"

#include <string.h>

TEST(any_bytes_become_visible_text) {
    dice luck = dice_from(1);
    for (int i = 0; i < 20000; i++) {
        static const char *const pieces[] = {"a",    "\x1b", "\xc2", "\x9b", "\xe8\xae\xa2",
                                             "\xe8", "\n",   "\xff"};
        char bytes[32];
        SCOPED_BUFFER visible = {0};
        random_text(&luck, bytes, 8, pieces, COUNT_OF(pieces));
        text_add_visible(&visible, bytes);
        json_auto_t *valid = json_string(visible.data), *any = text_json(bytes);
        assert_true(valid && any && !text_has_control(visible.data));
    }
}

TEST(dates_are_real_days) {
    date day;
    assert_true(text_date("2024-02-29", &day) && day.year == 2024 && day.month == 2 &&
                day.day == 29);
    static const char *const wrong[] = {"2025-02-29", "2025-13-01", "2025-00-10", "2025-1-1",
                                        "1969-12-31"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(text_date(wrong[i], &day));
}

TEST(a_store_url_splits_into_its_parts) {
    store_url url;
    fault why;
    assert_true(url_parse("mysql://a%40b@one,[::1]:7,three:9/my%20db?tls_ca=/x%26y", &url, &why));
    assert_string_equal(url.user, "a@b");
    assert_string_equal(url.database, "my db");
    assert_string_equal(url.hosts[1].name, "::1");
    assert_string_equal(url.tls_ca, "/x&y");
    assert_true(url.host_count == 3 && url.hosts[0].port == 3306 && url.hosts[1].port == 7 &&
                url.tls);
}

TEST(no_url_message_shows_a_password) {
    static const char *const pieces[] = {"@", "/", "?", ":", "&", "=", ",", "hunter2"};
    dice luck = dice_from(2);
    for (int i = 0; i < 20000; i++) {
        char password[64];
        SCOPED_BUFFER text = {0};
        store_url url;
        fault why;
        random_text(&luck, password, 5, pieces, COUNT_OF(pieces));
        buffer_printf(&text, "%s://user:%s@host/db", i % 2 ? "mysql" : "postgresql", password);
        assert_false(url_parse(text.data, &url, &why));
        assert_null(strstr(why.message, "hunter2"));
    }
}

static json_t *render_number(const void *context, const void *item) {
    (void)context;
    return json_integer(*(const int *)item);
}

TEST(a_page_is_a_slice_of_the_sorted_whole) {
    enum { ITEMS = 499 }; /* a prime, so that any stride visits each once */
    dice luck = dice_from(3);
    int numbers[ITEMS];

    for (int round = 0; round < 300; round++) {
        int offset = roll(&luck, ITEMS), limit = 1 + roll(&luck, 40),
            stride = 1 + roll(&luck, ITEMS - 1);
        bool reverse = one_in(&luck, 2);
        page listing =
            page_begin(&(list_arguments){.offset = offset, .limit = limit, .reverse = reverse});
        for (int i = 0; i < ITEMS; i++) {
            numbers[i] = i * stride % ITEMS;
            page_offer(&listing, (page_entry){"", numbers[i], &numbers[i]});
        }
        json_auto_t *reply = page_finish(&listing, render_number, NULL);
        const json_t *rows = json_object_get(reply, "rows");
        assert_int_equal(json_array_size(rows), MIN(limit, ITEMS - offset));
        for (int i = 0; i < (int)json_array_size(rows); i++)
            assert_int_equal(json_integer_value(json_array_get(rows, (size_t)i)),
                             reverse ? ITEMS - 1 - offset - i : offset + i);
    }
}

RUN(CASE(any_bytes_become_visible_text), CASE(dates_are_real_days),
    CASE(a_store_url_splits_into_its_parts), CASE(no_url_message_shows_a_password),
    CASE(a_page_is_a_slice_of_the_sorted_whole))
