// The build description that follows Mono's version number.
#define FULL_VERSION "gex"
