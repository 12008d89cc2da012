// A library that is built twice, with another FACTOR and so with other code at the same offsets.

long step(long value) {
    for (int round = 0; round < 8; round++) {
        value = value * FACTOR + (value >> 7);
    }
    return value;
}
