#ifndef GEX_MONO_HAND_OVER_H
#define GEX_MONO_HAND_OVER_H

// Trades a string from the provider's allocator for one that the guest can free.
char *hand_over(char *ours);

#endif
