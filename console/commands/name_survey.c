#include "console/commands/name_survey.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

void name_survey_add(name_survey *survey, const char *row, size_t size) {
    size_t plain = 0;
    while (plain < size && isascii(row[plain]))
        plain++;

    char *example = plain < size ? survey->unusual : survey->any;
    if (!*example) {
        json_auto_t *parsed = json_loadb(row, size, 0, NULL);
        text_copy(example, NAME_SIZE, get_text(parsed, "type", ""));
    }
}

static bool ignores_case(const char *collation) {
    return strstr(collation, "_ci") || strcasecmp(collation, EMBEDDED_COLLATION) == 0;
}

void name_survey_warn(const name_survey *survey) {
    const char *example = strstr(survey->there, "_ci") ? survey->unusual : "";
    if (!*example && ignores_case(survey->there) && !ignores_case(survey->here))
        example = *survey->any ? survey->any : survey->unusual;

    if (*example && *survey->here && !text_equal(survey->there, survey->here))
        complain(
            "warning: this store compares names by %s, and the old one by %s. A name such as "
            "'%.200s' in another letter case, or with other accents, may be a new counter here, "
            "and repeat its numbers. Have applications spell each as 'pkseed seeds' does",
            survey->here, survey->there, example);
}
