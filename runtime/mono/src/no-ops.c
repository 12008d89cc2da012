// The names that deliberately do nothing and give 0, each under the reason that a game does not
// care.

#include "adapter.h"

#define NO_OP(name)                                                                                \
    ADAPTER(name) {                                                                                \
        *convention_integer_result(frame) = 0;                                                     \
    }

// Every collection is a full one. The player asks, hears so, and then needs no write barriers.
NO_OP(GC_dirty_inner)
NO_OP(mono_gc_collect_a_little)
NO_OP(mono_gc_is_incremental)
NO_OP(mono_gc_set_incremental)
NO_OP(mono_gc_start_incremental_collection)

// Only a development build's memory profiler and heap validation ask, and they find an empty heap.
NO_OP(mono_unity_assembly_mempool_chunk_foreach)
NO_OP(mono_unity_class_for_each)
NO_OP(mono_unity_domain_mempool_chunk_foreach)
NO_OP(mono_unity_gc_handles_foreach_get_target)
NO_OP(mono_unity_gc_heap_foreach)
NO_OP(mono_unity_heap_validation_from_statics)
NO_OP(mono_unity_image_set_mempool_chunk_foreach)
NO_OP(mono_unity_root_domain_mempool_chunk_foreach)

// Code coverage is a feature of the editor.
NO_OP(mono_profiler_get_all_coverage_data)
NO_OP(mono_profiler_reset_all_coverage)
NO_OP(mono_profiler_reset_coverage)

// These would count the runtime's memory as the player's, and send its diagnostics to the player's
// log. The provider has its own allocator, and prints to the standard streams.
NO_OP(mono_unity_install_memory_callbacks)
NO_OP(mono_unity_set_vprintf_func)

// A crash handler's walk through x86 frames that a JIT made. There are none.
NO_OP(mono_unity_backtrace_from_context)

// Mono no longer keeps a last loader error, so Unity's own runtime gives null too.
NO_OP(mono_unity_loader_get_last_error_and_error_prepare_exception)

// Only Unity's own class library reads these settings, and ours takes its place.
NO_OP(mono_unity_install_unitytls_interface)
NO_OP(mono_unity_set_data_dir)
NO_OP(mono_unity_set_embeddinghostname)
NO_OP(mono_unity_socket_security_enabled_set)
