#include "daemon/listeners/tokens.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "common/base/lines.h"
#include "daemon/listeners/holders.h"

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

enum { TOKEN_SHORTEST = 16, TOKENS_MAX = 100000, DIGEST_BYTES = crypto_generichash_BYTES };

/* Found by a digest, so that the time taken says nothing about any token. */
typedef struct holder {
    UT_hash_handle hh;
    uint8_t digest[DIGEST_BYTES];
    grant *grant;
} holder;

struct tokens {
    holder *holders;
    grant *anyone; /* if no token is needed */
};

static void digest_token(const char *token, size_t size, uint8_t digest[DIGEST_BYTES]) {
    crypto_generichash(digest, DIGEST_BYTES, (const uint8_t *)token, size, NULL, 0);
}

static holder *find_holder(const tokens *all, const uint8_t digest[DIGEST_BYTES]) {
    holder *found;
    HASH_FIND(hh, all->holders, digest, DIGEST_BYTES, found);
    return found;
}

static bool check_new_token(const tokens *all, const char *token, fault *why) {
    if (strlen(token) < TOKEN_SHORTEST)
        return BAD("the token must have %d characters or more", TOKEN_SHORTEST);
    if (tokens_find(all, token, strlen(token)))
        return BAD("this token is listed twice");
    if (HASH_COUNT(all->holders) == TOKENS_MAX)
        return BAD("there are over %d tokens", TOKENS_MAX);

    return true;
}

static bool add_holder(tokens *all, const char *token, grant *TAKEN granted, fault *why) {
    if (!check_new_token(all, token, why)) {
        grant_release(granted);
        return false;
    }

    granted->rights &= ~(unsigned)RIGHT_ADMIN; /* only ZeroMQ administers */

    holder *added = allocate(sizeof *added);
    added->grant = granted;
    digest_token(token, strlen(token), added->digest);
    HASH_ADD(hh, all->holders, digest, DIGEST_BYTES, added);

    return true;
}

static bool read_line(void *context, char *line, fault *why) {
    char *rest;
    const char *token = strtok_r(line, " \t", &rest);
    if (!token || *token == '#')
        return true;

    grant *granted = holder_read(rest, "token", why);
    if (!granted)
        return false;

    return add_holder(context, token, granted, why);
}

static bool read_one_token(tokens *all, const char *path, fault *why) {
    char *token = lines_read_secret(path, why);
    if (!token)
        return false;

    grant *granted = grant_new(RIGHT_ISSUE, "http", "", why);
    bool added = add_holder(all, token, granted, why);
    free(token);

    return added;
}

static bool read_files(tokens *all, const char *one_token_file, const char *tokens_file,
                       fault *why) {
    if (one_token_file) {
        if (!read_one_token(all, one_token_file, why))
            return false;
    }

    if (!tokens_file)
        return true;

    return lines_visit(tokens_file, read_line, all, why);
}

tokens *tokens_read(const char *one_token_file, const char *tokens_file, fault *why) {
    tokens *all = allocate(sizeof *all);
    if (!one_token_file && !tokens_file)
        all->anyone = grant_new(RIGHT_ISSUE, "http", "", why);

    if (!read_files(all, one_token_file, tokens_file, why)) {
        tokens_free(all);
        return NULL;
    }

    return all;
}

void tokens_free(tokens *all) {
    if (!all)
        return;

    /* Clearing frees the table alone, and leaves its items linked. */
    holder *each = all->holders;
    HASH_CLEAR(hh, all->holders);

    while (each) {
        holder *next = each->hh.next;
        grant_release(each->grant);
        free(each);
        each = next;
    }

    grant_release(all->anyone);
    free(all);
}

bool tokens_required(const tokens *all) {
    return !all->anyone;
}

grant *tokens_find(const tokens *all, const char *token, size_t size) {
    if (all->anyone)
        return all->anyone;
    if (!token)
        return NULL;

    uint8_t digest[DIGEST_BYTES];
    digest_token(token, size, digest);

    const holder *found = find_holder(all, digest);
    if (!found)
        return NULL;

    return found->grant;
}
