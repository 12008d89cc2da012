#define HAVE_SGEN_GC 1

#include "internals.h"

#include "cells.h"

#include <mono/sgen/sgen-gc.h>

int cells_list_of(MonoVTable *vtable) {
    MonoClass *class = vtable->klass;
    bool is_watched = mono_class_has_finalizer(class) || m_class_has_weak_fields(class);
    return is_watched ? -1 : sgen_cell_list(vtable, m_class_get_instance_size(class));
}

void *cells_of_this_thread(void) {
    return mono_thread_info_current()->free_cells;
}
