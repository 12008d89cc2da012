//! The boundary with Mono. runtime/mono/jit holds the other side of each declaration.
//!
//! Handles come only from Mono, which keeps what they name for as long as the root domain lives.
//! Each question that compiled code relies on is noted here, for [`stored`].

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::{CStr, c_char};
use core::ops::Range;
use core::slice;

use serde::{Deserialize, Serialize};

use crate::Refusal;
use crate::emit::Body;
use crate::stored::{self, Fit, Question, Transcript};

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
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
#[derive(Default, Serialize)]
#[repr(C)]
pub struct Sizes {
    pub arguments: u32,
    pub result: u32,
    pub parameter_count: u32,
}

#[derive(Clone, Copy, Default, Serialize)]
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

    /// `index` is an operand from the method's code. This notes nothing.
    pub fn item(&self, index: u32) -> u64 {
        // SAFETY: the code names only items that exist. The interpreter may be writing this one.
        unsafe { self.data.add(index as usize).read_volatile() }
    }
}

#[derive(Default, Serialize)]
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
    is_initialized: bool,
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

/// Holds what only the thread that is in the compiler touches.
struct Private<T>(T);

// SAFETY: one thread at a time is in the compiler.
unsafe impl<T> Sync for Private<T> {}

static TRANSCRIPT: Private<RefCell<Option<Transcript>>> = Private(RefCell::new(None));

/// Adds to a transcript all that is asked during `work`.
pub fn transcribe<T>(transcript: Transcript, work: impl FnOnce() -> T) -> (Transcript, T) {
    TRANSCRIPT.0.replace(Some(transcript));
    let result = work();
    (TRANSCRIPT.0.take().expect("transcripts do not nest"), result)
}

/// The transcript asks for itself, which is not noted again.
fn with_transcript(action: impl FnOnce(&mut Transcript)) {
    if let Some(mut transcript) = TRANSCRIPT.0.take() {
        action(&mut transcript);
        TRANSCRIPT.0.replace(Some(transcript));
    }
}

fn note(question: Question, subject: u64) {
    with_transcript(|transcript| transcript.note(question, subject));
}

impl Signature {
    pub fn sizes(self) -> Sizes {
        note(Question::Signature, self.0);
        filled(|sizes| gex_jit_measure(self, sizes))
    }
}

/// In place of a call's one target, once it has had two.
pub const SEEN_MANY: u64 = 1;

impl Method {
    /// Code may rely on its signature, `has_this` and `is_of_struct`. The rest is for choices that
    /// are right either way.
    pub fn info(self) -> MethodInfo {
        note(Question::Method, self.0);
        filled(|info| gex_jit_describe_method(self, info))
    }

    /// The same, for code that relies on all of it, and on the clauses.
    pub fn body(self) -> MethodInfo {
        note(Question::Body, self.0);
        self.info()
    }

    pub fn data(self, body: &MethodInfo, index: u32) -> u64 {
        note(Question::Data(index), self.0);
        body.item(index)
    }

    /// The one target that the interpreter has seen a call have. Code has to check for it.
    pub fn seen(self, body: &MethodInfo, index: u32) -> Option<u64> {
        let target = Some(body.item(index)).filter(|&seen| seen > SEEN_MANY);
        target.inspect(|_| note(Question::Seen(index), self.0))
    }

    pub fn clauses(self) -> Vec<Clause> {
        let describe = |index| filled(|clause| gex_jit_describe_clause(self, index, clause));
        (0..self.info().clause_count).map(describe).collect()
    }

    pub fn override_in(self, vtable: VTable) -> Method {
        note(Question::Override(vtable.0), self.0);
        gex_jit_override(self, vtable)
    }
}

impl Class {
    pub fn info(self) -> ClassInfo {
        note(Question::Class, self.0);
        filled(|info| gex_jit_describe_class(self, info))
    }

    /// Of a struct, unboxed.
    pub fn value_size(self) -> u32 {
        self.info().instance_size - layout::object_size as u32
    }
}

impl Field {
    pub fn info(self) -> FieldInfo {
        note(Question::Field, self.0);
        filled(|info| gex_jit_describe_field(self, info))
    }
}

impl VTable {
    pub fn info(self) -> VTableInfo {
        note(Question::VTable, self.0);
        filled(|info| gex_jit_describe_vtable(self, info))
    }

    /// Code that is told no has to check.
    pub fn is_initialized(self) -> bool {
        let VTableInfo { is_initialized, .. } = filled(|info| gex_jit_describe_vtable(self, info));
        if is_initialized {
            note(Question::Initialized, self.0);
        }
        is_initialized
    }
}

/// The slot of the C library's function of this name, in either case.
pub fn math_function(name: &str) -> Option<u64> {
    // SAFETY: it reads `length` bytes.
    Some(unsafe { gex_jit_math_function(name.as_ptr(), name.len()) }).filter(|&slot| slot != 0)
}

/// A method, or an inlined copy of one. Stack walks read it for as long as the code may run.
#[derive(Clone, Deserialize, Serialize)]
#[repr(C)]
pub struct Scope {
    pub method: Method,
    pub caller: Position,
    locals_start: u32,
    locals_end: u32,
    pub frame_size: Cell<u32>,
}

/// An instruction in a scope, and perhaps the exception that it raises. Zero for none.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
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
        let scope = Scope { method, caller, locals_start, locals_end, frame_size: 0.into() }.leak();
        with_transcript(|transcript| transcript.scopes.push(scope));
        scope
    }

    pub fn leak(self) -> &'static Scope {
        Box::leak(Box::new(self))
    }

    pub fn address(&'static self) -> u64 {
        &raw const *self as u64
    }

    pub fn position(&'static self, word: usize) -> Position {
        Position((word as u64) << 1 | 1).in_scope(self.address())
    }
}

impl Position {
    const SCOPE_SHIFT: u32 = 17;
    const FAULT_SHIFT: u32 = 56;
    const SCOPE_MASK: u64 = (1 << Self::FAULT_SHIFT) - (1 << Self::SCOPE_SHIFT);

    /// The scope's address.
    pub fn scope(self) -> u64 {
        (self.0 & Self::SCOPE_MASK) >> Self::SCOPE_SHIFT
    }

    pub fn in_scope(self, address: u64) -> Position {
        Position(self.0 & !Self::SCOPE_MASK | address << Self::SCOPE_SHIFT)
    }

    pub fn with(self, fault: Fault) -> Position {
        Position(self.0 | (fault as u64) << Self::FAULT_SHIFT)
    }
}

/// One function of a module.
#[repr(C)]
pub struct Unit {
    pub method: Method,
    loop_address: usize,
    name: *const c_char,
    refusal: *const c_char,
    /// What was compiled in an earlier run, and fits this one.
    pub stored: Option<Box<Body>>,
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

/// Delivers the unit in its stored form, unless it is refused.
///
/// # Safety
/// No other thread is in the compiler.
#[unsafe(no_mangle)]
unsafe extern "C" fn gex_jit_store(unit: &Unit, deliver: extern "C" fn(&Unit, *const u8, usize)) {
    if let Some(bytes) = stored::write(unit) {
        deliver(unit, bytes.as_ptr(), bytes.len());
    }
}

/// Gives the unit a stored function, if that fits.
///
/// # Safety
/// `bytes` has this size, and no other thread is in the compiler.
#[unsafe(no_mangle)]
unsafe extern "C" fn gex_jit_restore(
    unit: &mut Unit,
    bytes: *const u8,
    size: usize,
    is_hot: bool,
) -> Fit {
    // SAFETY: as the caller promises.
    match stored::read(unit, unsafe { slice::from_raw_parts(bytes, size) }, is_hot) {
        Ok(body) => {
            unit.stored = Some(Box::new(body));
            Fit::Yes
        }
        Err(fit) => fit,
    }
}
