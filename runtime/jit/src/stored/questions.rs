//! What compiled code may rely on, and Mono's answers in a form that can be compared.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::mono::{Class, ClassInfo, Field, FieldInfo, Method, MethodInfo, Signature, VTable};

/// Each is asked of a handle, its subject.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Question {
    /// What a caller needs to know.
    Method,
    /// The bytecode and the frame. It settles what kind of handle each data item is.
    Body,
    /// The data item with this index.
    Data(u32),
    /// The same, for an item in which the interpreter keeps a call's target.
    Seen(u32),
    /// What overrides the method in this vtable.
    Override(u64),
    Signature,
    Class,
    Field,
    VTable,
    Initialized,
}

pub struct Answer {
    /// These have to be the same in another run, to the byte.
    pub facts: Vec<u8>,
    pub handles: Vec<u64>,
}

fn answer<const N: usize>(facts: impl Serialize, handles: [u64; N]) -> Option<Answer> {
    let facts = postcard::to_allocvec(&facts).expect("facts are plain data");
    Some(Answer { facts, handles: handles.into() })
}

impl Question {
    /// There is no answer about what has yet to run.
    pub fn ask(self, subject: u64) -> Option<Answer> {
        let method = Method(subject);
        match self {
            Question::Method => {
                let MethodInfo { signature, has_this, is_of_struct, .. } = method.info();
                answer((has_this, is_of_struct), [signature.0])
            }
            Question::Body => {
                let info = Some(method.info()).filter(|info| !info.code().is_empty())?;
                let pinned: Vec<_> = info.pinned().collect();
                let frame = (info.temporaries_start, info.stack_start, info.locals_size, pinned);
                let kind = (info.inlining, info.calls_native_code);
                answer((info.code(), method.clauses(), frame, kind), [info.code().as_ptr() as u64])
            }
            Question::Data(index) => answer((), [method.info().item(index)]),
            Question::Seen(index) => {
                answer((), [Some(method.info().item(index)).filter(|&it| it != 0)?])
            }
            Question::Override(vtable) => answer((), [method.override_in(VTable(vtable)).0]),
            Question::Signature => answer(Signature(subject).sizes(), []),
            Question::Class => {
                let ClassInfo { element, instance_size, depth, is_struct } = Class(subject).info();
                answer((instance_size, depth, is_struct), [element.0])
            }
            Question::Field => {
                let FieldInfo { proxy_class, offset, size, mint_type } = Field(subject).info();
                answer((offset, size, mint_type), [proxy_class.0])
            }
            Question::VTable => {
                let info = VTable(subject).info();
                answer((info.cell_list, info.is_proxy), [info.class.0])
            }
            Question::Initialized => answer((), []).filter(|_| VTable(subject).is_initialized()),
        }
    }
}
