/* Which features a history has. One or two themes bring theirs, and any other may come by chance.
 * A history with few features, used over and over, finds more than one with a little of each. */
#include "tests/explorer/generate/generate.h"

#include <string.h>

char **features_wanted;

/* A feature is an operation, a field, or a kind of name, step or mishap. */
static const char *const themes[] = {
    "serials dated serial.close serial.prune",
    "serials dated fiscal_start serial.close serial.prune",
    "serials dated unique scope_spellings serial.close serial.prune",
    "serials dated fiscal_start own_definitions unique serial.close serial.prune",
    "serials dated fiscal_start effective serial.close serial.prune",
    "serials dated unique moves scope_moves serial.close serial.prune",
    "serials unique scope_spellings plain_route keyed",
    "serials mode_changes serial.void serial.unvoid serial.restore serial.continue",
    "serials digits seed.import scramble large_counts",
    "serials plain java moves",
    "serials dated keyed restores long_times serial.restore serial.continue zone",
    "serials own_definitions unique scope_spellings",
    "serials own_definitions unique digits start",
    "serials effective dated reset",
    "serials effective own_definitions unique day_starts zone",
    "serials range.add serial.skip",
    "serials range.add mode_changes digits serial.continue",
    "serials keyed range.add effective restores failovers",
    "serials own_definitions unique restores failovers",
    "unique tree_scopes scope.add scope.retire scope.restore scope.erase",
    "unique tree_scopes moves scope_moves",
    "codes letters rule_start code.import",
    "codes registers code.widen seed.raise",
    "codes registers code.move code.retire fill",
    "codes tree_scopes scope_spellings code_keys",
    "type_spellings seed.raise seed.import",
    "type_spellings scope_spellings",
    "exact_scopes unique tree_scopes scope_spellings",
    "serials codes look_alikes tree_scopes",
    "serials codes look_alikes dated serial.prune",
    "moves",
    "moves type_spellings scope_spellings",
    "restores",
    "restores failovers",
    "restores failovers mishaps several_daemons",
    "serials digits scramble large_counts restores",
    "serials dated restores lost_daemons",
    "races crowds",
    "codes races crowds",
    "races faults mishaps",
    "snowflakes mishaps clocks",
    "",
};

static char chosen[400]; /* features, each between spaces */
static uint64_t luck_of_features;

void themes_draw(void) {
    const char *first = themes[below(COUNT_OF(themes))];
    const char *second = themes[below(COUNT_OF(themes))];
    if (chance(3))
        second = "";

    g_autofree char *wanted = features_wanted ? g_strjoinv(" ", features_wanted) : g_strdup("");
    g_snprintf(chosen, sizeof chosen, " %s %s %s ", wanted, first, second);
    luck_of_features = (uint64_t)below(1 << 30) << 16;
}

static bool is_chosen(const char *feature) {
    char word[64];
    g_snprintf(word, sizeof word, " %s ", feature);
    return strstr(chosen, word);
}

bool uses(const char *feature, int histories) {
    if (is_chosen(feature))
        return true;

    dice own = dice_from(luck_of_features ^ g_str_hash(feature));
    roll(&own, 1);
    return one_in(&own, histories);
}

unsigned themes_subjects(void) {
    unsigned subjects = 0;
    if (is_chosen("serials"))
        subjects |= ABOUT_SERIALS;
    if (is_chosen("codes"))
        subjects |= ABOUT_CODES;
    if (is_chosen("snowflakes"))
        subjects |= ABOUT_SNOWFLAKES;
    if (subjects)
        return subjects;

    return chance(3) ? ABOUT_CODES : ABOUT_SERIALS;
}
