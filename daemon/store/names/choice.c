#include "daemon/store/names/choice.h"

#include "common/model/counter_name.h"

#include <string.h>
#include <strings.h>

static const known_spelling *find_exactly(const name_evidence *evidence, const known_spelling *list,
                                          const char *spelling) {
    for (const known_spelling *each = list; each; each = each->next) {
        if (text_equal(each->spelling, spelling))
            return each;
        if (evidence->ignores_case && strcasecmp(each->spelling, spelling) == 0)
            return each;
    }
    return NULL;
}

static name_choice refuse(void) {
    return (name_choice){NAME_REFUSED, NULL};
}

static name_choice refuse_doubt(const name_evidence *evidence, const char *one, const char *other,
                                fault *why) {
    fault_set(
        why, PKSEED_CONFLICT,
        "'%.150s' could mean '%.150s' or '%.150s', which are apart in this store: spell it as "
        "one of them is ('pkseed doctor' lists such names)",
        evidence->spelling, one, other);
    return refuse();
}

/* NAME_NEW if the list has no name to offer. */
static name_choice choose_among(const name_evidence *evidence, const known_spelling *list,
                                bool by_folding, fault *why) {
    const char *chosen = NULL;
    int spellings = 0;

    for (const known_spelling *each = list; each; each = each->next) {
        if (by_folding && !each->folds)
            continue;

        if (chosen && !text_equal(chosen, each->name))
            return refuse_doubt(evidence, chosen, each->name, why);

        chosen = each->name;
        spellings++;
    }

    if (spellings >= SPELLINGS_MAX) {
        fault_set(why, PKSEED_BAD_REQUEST,
                  "'%.200s' has been spelled in %d ways, which is the limit: use one of those",
                  chosen, SPELLINGS_MAX);
        return refuse();
    }
    if (!chosen)
        return (name_choice){NAME_NEW, NULL};

    return (name_choice){NAME_NEW_SPELLING, chosen};
}

/* A row of a period, a scope or a parent code only happens to be named like this type, so it does
 * not part the type from a name that it folds to. */
static bool has_own_row(const name_evidence *evidence) {
    if (!evidence->row)
        return false;
    if (!evidence->folding_alike)
        return true;

    counter_parts parts;
    return !strchr(evidence->row, '#') && !counter_split(KIND_RULE, evidence->row, &parts);
}

/* Another service may have made the row, and it must go on counting there. */
static name_choice choose_by_row(const name_evidence *evidence) {
    const known_spelling *owner = find_exactly(evidence, evidence->folding_alike, evidence->row);
    if (owner)
        return (name_choice){NAME_NEW_SPELLING, owner->name};

    return (name_choice){NAME_NEW, evidence->row};
}

/* Two names collate alike only after the collation has been changed. */
static const known_spelling *find_rival(const name_evidence *evidence, const char *own) {
    for (const known_spelling *each = evidence->collating_alike; each; each = each->next) {
        if (!text_equal(each->name, own))
            return each;
    }
    return NULL;
}

name_choice name_choose(const name_evidence *evidence, fault *why) {
    const known_spelling *exact =
        find_exactly(evidence, evidence->folding_alike, evidence->spelling);
    const known_spelling *rival = exact ? find_rival(evidence, exact->name) : NULL;
    if (rival) {
        fault_set(why, PKSEED_CONFLICT,
                  "'%.150s' and '%.150s' are two names, but pk_seed now takes them for one row: "
                  "give pk_seed.type a collation that keeps them apart",
                  exact->name, rival->name);
        return refuse();
    }

    if (exact && exact->is_stored)
        return (name_choice){NAME_STORED, exact->name};
    if (exact)
        return (name_choice){NAME_NEW_SPELLING, exact->name};

    name_choice collated = choose_among(evidence, evidence->collating_alike, false, why);
    if (collated.state == NAME_REFUSED)
        return collated;
    if (collated.state == NAME_NEW && has_own_row(evidence))
        return choose_by_row(evidence);
    if (evidence->apart)
        return collated;

    name_choice folded = choose_among(evidence, evidence->folding_alike, true, why);
    if (collated.state == NAME_NEW || folded.state == NAME_REFUSED)
        return folded;
    if (folded.name && !text_equal(folded.name, collated.name))
        return refuse_doubt(evidence, collated.name, folded.name, why);

    return collated;
}
