//! The boundary with Mono. runtime/mono/jit holds the other side of each declaration.
//!
//! Handles come only from Mono, which keeps what they name for as long as the root domain lives.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::ops::Range;
use core::slice;

use crate::Refusal;

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(transparent)]
        pub struct $name(pub u64);
    )*};
}
handles!(Method, Signature, Class, Field, VTable);

macro_rules! numbers {
    ($prefix:literal: $($name:ident)*) => {
        unsafe extern "C" {$(
            #[link_name = concat!($prefix, stringify!($name))]
            pub safe static $name: u64;
        )*}
    };
}

/// Offsets, sizes and addresses.
pub mod layout {
    numbers! { "gex_jit_":
        answers answers_mask answer_vtable answer_question answer_value
        call_count interruption_flag
        context_back_edges context_frames_limit context_free_cells context_is_unwinding
        context_last_slot
        frame_locals frame_position frame_size method_slot
        object_size array_bounds array_elements array_length bounds_length bounds_lower bounds_size
        string_characters string_length delegate_method delegate_target
        vtable_class vtable_is_initialized vtable_rank vtable_type
        class_depth class_element class_supertypes
    }
}

/// Slots of the function table.
pub mod helper {
    numbers! { "gex_jit_helper_":
        interpret step throw_object fail checkpoint leave_handler unwind
        poll initialize allocate refill allocate_array allocate_local free_locals
        begin_finally end_finally prepare_delegate call_native call_runtime thread_static
        find_override test_instance hash_identity
    }
}

#[repr(C)]
pub struct Opcode {
    name: *const c_char,
    pub words: u8,
    /// 0, 1, or [`Opcode::CALL`].
    pub destinations: u8,
    pub sources: u8,
}

impl Opcode {
    /// The first operand is where the arguments start and the result goes.
    pub const CALL: u8 = 2;

    pub fn get(number: u16) -> &'static Opcode {
        gex_jit_opcode(number)
    }

    pub fn name(&self) -> &'static str {
        // SAFETY: it is a C string literal that spells an identifier.
        unsafe { str::from_utf8_unchecked(CStr::from_ptr(self.name).to_bytes()) }
    }
}

/// The sizes are bytes of the interpreter's stack.
#[derive(Default)]
#[repr(C)]
pub struct Sizes {
    pub arguments: u32,
    pub result: u32,
    pub parameter_count: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(u32)]
#[allow(dead_code, reason = "Mono constructs them")]
pub enum Inlining {
    #[default]
    Never,
    IfSmall,
    Eagerly,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct MethodInfo {
    pub signature: Signature,
    code: *const u16,
    data: *const u64,
    pinned: *const u32,
    pinned_count: u32,
    words: u32,
    /// Of its compiled code, or 0.
    pub slot: u32,
    clause_count: u32,
    /// A handler reads nothing from here on. Zero without clauses.
    pub temporaries_start: u32,
    pub stack_start: u32,
    pub locals_size: u32,
    pub inlining: Inlining,
    /// It has run more than a few dozen times.
    pub is_warm: bool,
    pub has_this: bool,
    pub is_of_struct: bool,
    pub calls_native_code: bool,
}

impl MethodInfo {
    /// Empty for a method that has never run, or is never compiled.
    pub fn code(&self) -> &'static [u16] {
        if self.code.is_null() {
            return &[];
        }
        // SAFETY: a transformed method's code has this length and does not change.
        unsafe { slice::from_raw_parts(self.code, self.words as usize) }
    }

    /// The offsets of the locals that `fixed` declares.
    pub fn pinned(&self) -> impl Iterator<Item = u32> {
        // SAFETY: the list has this length and does not change.
        (0..self.pinned_count as usize).map(|index| unsafe { *self.pinned.add(index) })
    }

    /// `index` is an operand from the method's code.
    pub fn data(&self, index: u32) -> u64 {
        // SAFETY: the code names only items that exist. The interpreter may be writing this one.
        unsafe { self.data.add(index as usize).read_volatile() }
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Clause {
    try_start: u32,
    try_end: u32,
    /// The local that holds where a `finally` goes on.
    pub return_address: u32,
    pub is_filter: bool,
}

impl Clause {
    pub fn protected(&self) -> Range<usize> {
        self.try_start as usize..self.try_end as usize
    }
}

#[derive(Default)]
#[repr(C)]
pub struct ClassInfo {
    pub element: Class,
    pub instance_size: u32,
    pub depth: u32,
    pub is_struct: bool,
}

#[derive(Default)]
#[repr(C)]
pub struct FieldInfo {
    /// The class of every transparent proxy.
    pub proxy_class: Class,
    pub offset: u32,
    pub size: u32,
    pub mint_type: u32,
}

#[derive(Default)]
#[repr(C)]
pub struct VTableInfo {
    pub class: Class,
    /// Negative if only the runtime may allocate an instance.
    pub cell_list: i32,
    pub is_initialized: bool,
    pub is_proxy: bool,
}

unsafe extern "C" {
    safe fn gex_jit_opcode(number: u16) -> &'static Opcode;
    safe fn gex_jit_measure(signature: Signature, sizes: &mut Sizes);
    safe fn gex_jit_describe_method(method: Method, info: &mut MethodInfo);
    safe fn gex_jit_describe_clause(method: Method, index: u32, clause: &mut Clause);
    safe fn gex_jit_describe_class(class: Class, info: &mut ClassInfo);
    safe fn gex_jit_describe_field(field: Field, info: &mut FieldInfo);
    safe fn gex_jit_describe_vtable(vtable: VTable, info: &mut VTableInfo);
    safe fn gex_jit_override(method: Method, vtable: VTable) -> Method;
    fn gex_jit_math_function(opcode: *const u8, length: usize) -> u64;
}

fn filled<T: Default>(fill: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    fill(&mut value);
    value
}

impl Signature {
    pub fn sizes(self) -> Sizes {
        filled(|sizes| gex_jit_measure(self, sizes))
    }
}

impl Method {
    pub fn info(self) -> MethodInfo {
        filled(|info| gex_jit_describe_method(self, info))
    }

    pub fn clauses(self) -> Vec<Clause> {
        let describe = |index| filled(|clause| gex_jit_describe_clause(self, index, clause));
        (0..self.info().clause_count).map(describe).collect()
    }

    pub fn override_in(self, vtable: VTable) -> Method {
        gex_jit_override(self, vtable)
    }
}

impl Class {
    pub fn info(self) -> ClassInfo {
        filled(|info| gex_jit_describe_class(self, info))
    }

    /// Of a struct, unboxed.
    pub fn value_size(self) -> u32 {
        self.info().instance_size - layout::object_size as u32
    }
}

impl Field {
    pub fn info(self) -> FieldInfo {
        filled(|info| gex_jit_describe_field(self, info))
    }
}

impl VTable {
    pub fn info(self) -> VTableInfo {
        filled(|info| gex_jit_describe_vtable(self, info))
    }
}

/// The slot of the C library's function of this name, in either case.
pub fn math_function(name: &str) -> Option<u64> {
    // SAFETY: it reads `length` bytes.
    Some(unsafe { gex_jit_math_function(name.as_ptr(), name.len()) }).filter(|&slot| slot != 0)
}

/// A method, or an inlined copy of one. Stack walks read it for as long as the code may run.
#[repr(C)]
pub struct Scope {
    method: Method,
    caller: Position,
    locals_start: u32,
    locals_end: u32,
    pub frame_size: Cell<u32>,
}

/// An instruction in a scope, and perhaps the exception that it raises. Zero for none.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Position(pub u64);

#[derive(Clone, Copy)]
pub enum Fault {
    NullReference,
    Index,
    DivisionByZero,
    Overflow,
    Cast,
    ArrayType,
}

impl Scope {
    pub const MAX_WORDS: usize = 1 << 16;

    pub fn new(method: Method, caller: Position, locals: Range<u32>) -> &'static Scope {
        let (locals_start, locals_end) = (locals.start, locals.end);
        Box::leak(Box::new(Scope {
            method,
            caller,
            locals_start,
            locals_end,
            frame_size: 0.into(),
        }))
    }

    pub fn position(&'static self, word: usize) -> Position {
        Position((&raw const *self as u64) << 17 | (word as u64) << 1 | 1)
    }
}

impl Position {
    pub fn with(self, fault: Fault) -> Position {
        Position(self.0 | (fault as u64) << 56)
    }
}

/// One function of a module.
#[repr(C)]
pub struct Unit {
    pub method: Method,
    loop_address: usize,
    name: *const c_char,
    refusal: *const c_char,
}

impl Unit {
    /// The word at which it takes over from the interpreter, unless it is called.
    pub fn loop_start(&self) -> Option<usize> {
        Some(self.loop_address.checked_sub(self.method.info().code as usize)? / 2)
    }

    pub fn name(&self) -> String {
        // SAFETY: it is a C string for as long as the unit is ours.
        unsafe { CStr::from_ptr(self.name) }.to_string_lossy().into()
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusal = refusal.as_ptr();
    }
}

/// Returns what `deliver` makes of the module, or 0 if every unit is refused.
///
/// # Safety
/// `units` points to `count` units, and no other thread is in here.
#[unsafe(no_mangle)]
unsafe extern "C" fn gex_jit_compile(
    units: *mut Unit,
    count: usize,
    counts_calls: bool,
    deliver: extern "C" fn(*const u8, usize) -> i64,
) -> i64 {
    // SAFETY: as the caller promises.
    let module = crate::compile(unsafe { slice::from_raw_parts_mut(units, count) }, counts_calls);
    module.map_or(0, |module| deliver(module.as_ptr(), module.len()))
}
