#include "daemon/engine/dispatch/admission.h"

#include "daemon/counters/grant_reach.h"

/* One of the request's spellings. */
typedef struct {
    name_kind kind;
    const char *spelling; /* NULL if it has none */
    name *name;
    const cached_name *answer;
} part;

typedef struct {
    engine *engine;
    request *request;
    part type;
    part new_type;
    part scope;
    bool exact_scopes;
} entrant;

/* False if it has to be looked up. */
static bool find(engine *engine, part *part) {
    *part->name = (name){0};
    if (!part->spelling)
        return true;

    part->answer = name_cache_find(&engine->names, part->kind, part->spelling);
    if (!part->answer) {
        name_lookups_want(&engine->lookups, part->kind, part->spelling, false);
        return false;
    }

    *part->name = part->answer->name;
    return true;
}

static bool has_exact_scopes(const definition *known, definition_kind kind) {
    if (!known || known->unreadable)
        return false;

    if (kind == KIND_RULE)
        return known->as.rule.exact_scopes;

    return known->as.serial.exact_scopes;
}

/* A type that has never had scopes refuses one, or passes over it, whatever its name. Its cached
 * values must not wait for the store to say. */
static bool scope_matters(const request *request, const definition *known, definition_kind kind) {
    if (kind == KIND_RULE || (request->grant && request->grant->scopes))
        return true;

    return known && known->as.serial.owns_split_rows;
}

static bool find_scope(entrant *self, definition_kind kind, char marked[NAME_SIZE]) {
    request *request = self->request;
    part *scope = &self->scope;
    const definition *known = catalog_find(&self->engine->catalog, kind, request->names.type);
    if (!scope_matters(request, known, kind)) {
        *scope->name = (name){scope->spelling, scope->spelling};
        return true;
    }

    self->exact_scopes = has_exact_scopes(known, kind);
    if (self->exact_scopes) {
        name_mark_exact(scope->spelling, marked);
        scope->spelling = marked;
    }

    return find(self->engine, scope);
}

static bool find_all(entrant *self, definition_kind kind, char marked[NAME_SIZE]) {
    bool has_type = find(self->engine, &self->type);
    bool has_new_type = find(self->engine, &self->new_type);

    /* Without its type it is not known whether the scope is exact, but most are not. */
    if (!has_type || !self->scope.spelling) {
        find(self->engine, &self->scope);
        return has_type && has_new_type;
    }

    bool has_scope = find_scope(self, kind, marked);
    return has_scope && has_new_type;
}

/* False if one of them has to be looked up. */
static bool find_limits(const entrant *self, name_kind kind, const json_t *limits) {
    bool found = true;
    for (size_t i = 0; i < json_array_size(limits); i++) {
        const char *limit = json_string_value(json_array_get(limits, i));
        if (kind == NAME_TYPE && grant_is_pattern(limit))
            continue;

        char marked[NAME_SIZE];
        if (kind == NAME_SCOPE && self->exact_scopes) {
            name_mark_exact(limit, marked);
            limit = marked;
        }

        name ignored;
        found &= find(self->engine, &(part){kind, limit, .name = &ignored});
    }

    return found;
}

static bool is_refused(const part *part) {
    return part->answer && part->answer->state == NAME_REFUSED;
}

static bool reaches_type(const entrant *self, const part *type) {
    const grant *grant = self->request->grant;
    if (!type->spelling || !grant->types)
        return true;

    return !is_refused(type) && grant_reaches_type(grant, &self->engine->names, *type->name);
}

static bool reaches_scope(const entrant *self) {
    const grant *grant = self->request->grant;
    bool finds_scopes = operations[self->request->args.op].traits & TRAIT_FINDS_SCOPES;
    if (finds_scopes && !self->scope.spelling)
        return true;
    if (grant->scopes && is_refused(&self->scope))
        return false;

    return grant_reaches_scope(grant, &self->engine->names, *self->scope.name, self->exact_scopes);
}

static admission forbid(fault *why, const char *message) {
    fault_set(why, PKSEED_FORBIDDEN, "%s", message);
    return ADMISSION_REFUSED;
}

/* The grant's own spellings are looked up only if none of them is the request's, so that a client
 * with a limit that was never used is still served while the store is away. */
static admission admit_by_grant(const entrant *self, fault *why) {
    const grant *grant = self->request->grant;
    if (!reaches_type(self, &self->type) || !reaches_type(self, &self->new_type)) {
        bool knows_limits = find_limits(self, NAME_TYPE, grant->types);
        if (!knows_limits)
            return ADMISSION_WAITS;

        return forbid(why, "this client is limited to other types");
    }

    if (!reaches_scope(self)) {
        bool knows_limits = true;
        if (self->scope.spelling)
            knows_limits = find_limits(self, NAME_SCOPE, grant->scopes);
        if (!knows_limits)
            return ADMISSION_WAITS;

        return forbid(why, "this client is limited to its own scope, and must name it");
    }

    return ADMITTED;
}

/* Without `scope`, the task keeps to those of the grant. */
static admission admit_by_scope(entrant *self, fault *why) {
    if (!self->scope.spelling)
        return ADMITTED;
    if (!find(self->engine, &self->scope))
        return ADMISSION_WAITS;

    return admit_by_grant(self, why);
}

static admission admit_without_type(entrant *self, fault *why) {
    const request *request = self->request;
    const operation *op = &operations[request->args.op];
    if (!grant_is_limited(request->grant))
        return ADMITTED;

    if (op->traits & TRAIT_OF_SCOPES && !request->grant->types)
        return admit_by_scope(self, why);

    if (!(op->traits & TRAIT_TELLS_NO_TYPE)) {
        fault_set(why, PKSEED_FORBIDDEN, "%s covers every type, and this client is limited to some",
                  op->name);
        return ADMISSION_REFUSED;
    }

    bool lists_types = request->args.op == OP_SERIALS || request->args.op == OP_RULES;
    if (!lists_types)
        return ADMITTED;

    bool knows_limits = find_limits(self, NAME_TYPE, request->grant->types);
    if (!knows_limits)
        return ADMISSION_WAITS;

    return ADMITTED;
}

/* A spelling that values are issued under is recorded, so that it keeps its name in an export.
 * A new name is recorded with its first counter. */
static admission admit_part(const entrant *self, const part *part, fault *why) {
    if (!part->answer || part->answer->state == NAME_STORED)
        return ADMITTED;

    if (part->answer->state == NAME_REFUSED) {
        *why = *part->answer->refusal;
        return ADMISSION_REFUSED;
    }

    bool issues = operations[self->request->args.op].traits & TRAIT_ISSUES;
    if (part->answer->state == NAME_NEW_SPELLING && issues) {
        name_lookups_want(&self->engine->lookups, part->kind, part->spelling, true);
        return ADMISSION_WAITS;
    }

    self->request->names.are_new = true;
    return ADMITTED;
}

admission admission_run(engine *engine, request *request, definition_kind kind, fault *why) {
    const arguments *args = &request->args;
    request_names *names = &request->names;
    entrant self = {engine, request, .type = {NAME_TYPE, args->type.given, .name = &names->type},
                    .new_type = {NAME_TYPE, args->new_type.given, .name = &names->new_type},
                    .scope = {NAME_SCOPE, args->scope.given, .name = &names->scope}};
    names->are_new = false;
    if (!args->type.given)
        return admit_without_type(&self, why);

    char marked[NAME_SIZE];
    bool knows_names = find_all(&self, kind, marked);
    if (!knows_names)
        return ADMISSION_WAITS;

    admission outcome = ADMITTED;
    if (grant_is_limited(request->grant))
        outcome = admit_by_grant(&self, why);

    const part *parts[] = {&self.type, &self.new_type, &self.scope};
    for (size_t i = 0; outcome == ADMITTED && i < COUNT_OF(parts); i++)
        outcome = admit_part(&self, parts[i], why);

    return outcome;
}
