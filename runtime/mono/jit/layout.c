// Where compiled code finds things in Mono's structures.

#include "frames.h"

#include <mono/metadata/threads-types.h>
#include <stddef.h>

GIVE(interruption_flag, &mono_thread_interruption_request_flag);

GIVE(context_back_edges, offsetof(ThreadContext, back_edges));
GIVE(context_frames_limit, offsetof(ThreadContext, compiled_frames_limit));
GIVE(context_free_cells, offsetof(ThreadContext, free_cells));
GIVE(context_is_unwinding, offsetof(ThreadContext, has_resume_state));
GIVE(context_last_slot, offsetof(ThreadContext, last_linked_slot));

GIVE(frame_locals, offsetof(InterpFrame, stack));
GIVE(frame_position, offsetof(InterpFrame, imethod));
GIVE(frame_size, sizeof(InterpFrame));
GIVE(method_slot, offsetof(InterpMethod, tier.slot));

GIVE(object_size, sizeof(MonoObject));
GIVE(array_bounds, offsetof(MonoArray, bounds));
GIVE(array_elements, offsetof(MonoArray, vector));
GIVE(array_length, offsetof(MonoArray, max_length));
GIVE(bounds_length, offsetof(MonoArrayBounds, length));
GIVE(bounds_lower, offsetof(MonoArrayBounds, lower_bound));
GIVE(bounds_size, sizeof(MonoArrayBounds));
GIVE(string_characters, offsetof(MonoString, chars));
GIVE(string_length, offsetof(MonoString, length));
GIVE(delegate_method, offsetof(MonoDelegate, interp_invoke_impl));
GIVE(delegate_target, offsetof(MonoDelegate, target));

GIVE(vtable_class, offsetof(MonoVTable, klass));
GIVE(vtable_is_initialized, offsetof(MonoVTable, initialized));
GIVE(vtable_rank, offsetof(MonoVTable, rank));
GIVE(vtable_type, offsetof(MonoVTable, type));
GIVE(class_depth, offsetof(MonoClass, idepth));
GIVE(class_element, offsetof(MonoClass, element_class));
GIVE(class_supertypes, offsetof(MonoClass, supertypes));
