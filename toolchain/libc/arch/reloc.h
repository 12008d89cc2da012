// malloc includes this through dynlink.h. A provider has no dynamic linker, so it defines nothing.
