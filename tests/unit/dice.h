/* Seeded chance, the same on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    unsigned short state[3];
} dice;

static inline dice dice_from(uint64_t seed) {
    seed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 16;
    return (dice){
        {(unsigned short)seed, (unsigned short)(seed >> 16), (unsigned short)(seed >> 32)}};
}

/* From 0 to sides - 1. */
static inline int roll(dice *luck, int sides) {
    return (int)(erand48(luck->state) * sides);
}

static inline bool one_in(dice *luck, int sides) {
    return roll(luck, sides) == 0;
}
