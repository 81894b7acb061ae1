#include "particles_kernels.h"

/* Of 24 bits, so that a coordinate made of one survives whole steps exactly. */
SELV_INLINE int64_t hash(int64_t id, int64_t salt) {
    uint64_t z = ((uint64_t)id * 0x9e3779b97f4a7c15U) ^ ((uint64_t)salt * 0xd1b54a32d192ed03U);
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    return (int64_t)((z ^ z >> 27) * 0x94d049bb133111ebU >> 40);
}

SELV_INLINE particle particle_of(int64_t id, int64_t rank) {
    particle made;
    for (int a = 0; a < 3; a++) {
        made.x[a] = (double)hash(id, -1 - a) / (1 << 24) + (double)(a ? 0 : rank);
        made.v[a] = (double)hash(id, -4 - a);
    }
    made.mass = (double)hash(id, -7);
    made.id = id;
    return made;
}

SELV_INLINE int step_of(int64_t id, int64_t round) {
    const int64_t luck = hash(id, round) % 40;
    return (luck == 0) - (luck == 1);
}

SELV_KERNEL_1D(sow, (i), SELV_OUT(particle, all), SELV_ARG(int, rank), SELV_ARG(int64_t, first_id)) {
    SELV_STORE1(particle, all, i, particle_of(first_id + i, rank));
}

SELV_KERNEL_1D(stir, (i), SELV_INOUT(particle, all), SELV_ARG(int64_t, round)) {
    SELV_AT1(all, i, x[0]) += step_of(SELV_AT1(all, i, id), round);
}

SELV_KERNEL_1D(wrap, (i), SELV_INOUT(particle, all)) {
    const double x[] = {SELV_AT1(all, i, x[0]), SELV_AT1(all, i, x[1]), SELV_AT1(all, i, x[2])};
    SELV_UNROLL
    for (int a = 0; a < 3; a++) {
        if (x[a] < 0 || x[a] >= 1) SELV_AT1(all, i, x[a]) = x[a] < 0 ? x[a] + 1 : x[a] - 1;
    }
}

SELV_KERNEL_1D(audit, (i), SELV_IN(particle, all), SELV_ARG(int, rank), SELV_ARG(int, ranks),
               SELV_ARG(int64_t, each), SELV_ARG(int64_t, rounds), SELV_SUM(int64_t, wrong),
               SELV_SUM(int64_t, hashes)) {
    const particle found = SELV_LOAD1(particle, all, i), made = particle_of(found.id, rank);
    int64_t home = found.id / each + rounds * ranks;
    for (int64_t round = 0; round < rounds; round++) home += step_of(found.id, round);
    int same = home % ranks == rank && found.mass == made.mass;
    for (int a = 0; a < 3; a++) same &= found.x[a] == made.x[a] && found.v[a] == made.v[a];
    *wrong += !same;
    *hashes += hash(found.id, -8);
}
