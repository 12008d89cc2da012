# Builds the programs of mono/tests by upstream's own rules, with mcs in place of Roslyn.

AMD64 = 1
# This leaves out hundreds of generated tests of the JIT's tail calls.
CROSS_COMPILING = 1

srcdir = .
top_srcdir = ../..
MKDIR_P = mkdir -p
PLATFORM_AOT_SUFFIX = .so

override CLASS = ../../native/lib/mono/4.5
override ILASM = mono ../../native/ilasm.exe
override MCS_NO_UNSAFE = mcs -noconfig -nologo -warn:0 -langversion:latest
override RUNTIME = mono

include upstream.mk

# The toolchain has built libtest.so.
libtest.la:
	touch $@

list:
	@echo $(TESTS_REGULAR) $(TESTS_GSHARED)
