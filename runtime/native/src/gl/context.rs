//! One of the driver's contexts.

use std::any::Any;
use std::ffi::CStr;

use gex_gl::Function::{self, *};
use gex_gl::backend::{Argument, Context, Description, Profile, Surface, Version};
use gex_gl::enums::*;
use gex_gl::{Class, Role};
use khronos_egl as egl;

use super::arrays::Loose;
use super::display::{Display, MOST_FLOATS, MOST_INTEGERS};
use super::surface::Pbuffer;

/// A query does not say how many values it has written. They go among these bytes, of which none
/// takes so many.
const UNWRITTEN: u8 = 0xa5;
const ROOM_FOR_ANSWERS: usize = 1 << 20;

/// No query of a fixed length has more values, so that far an unchanged one is no proof of the end.
const LONGEST_FIXED_ANSWER: usize = 16;

/// The most values that selection or feedback may write.
const MOST_RECORDS: usize = 1 << 20;

pub struct EglContext {
    display: &'static Display,
    handle: egl::Context,
    pub profile: Profile,
    answers: Vec<u8>,
    /// For selection and for feedback. The driver keeps pointers to these, so they never move.
    records: [Vec<u32>; 2],
    /// Absent when the arrays may have changed.
    loose: Option<Vec<Loose>>,
}

// SAFETY: EGL's handles may be used from any thread.
unsafe impl Send for EglContext {}

impl EglContext {
    /// Drivers give their newest version to whoever asks for an older one.
    pub fn new(display: &'static Display, profile: Profile, share: Option<&Self>) -> Option<Self> {
        let (api, minor, mask) = match profile {
            Profile::Compatibility => {
                (egl::OPENGL_API, 2, Some(egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT))
            }
            Profile::Core => (egl::OPENGL_API, 2, Some(egl::CONTEXT_OPENGL_CORE_PROFILE_BIT)),
            Profile::Es => (egl::OPENGL_ES_API, 0, None),
        };
        display.egl.bind_api(api).ok()?;
        let create = |is_robust: bool| {
            let mut attributes =
                vec![egl::CONTEXT_MAJOR_VERSION, 3, egl::CONTEXT_MINOR_VERSION, minor];
            attributes
                .extend(mask.into_iter().flat_map(|it| [egl::CONTEXT_OPENGL_PROFILE_MASK, it]));
            if is_robust {
                attributes.extend([egl::CONTEXT_OPENGL_ROBUST_ACCESS, true.into()]);
            }
            attributes.push(egl::NONE);
            // SAFETY: `EGL_KHR_no_config_context` makes null stand for any configuration.
            let any = unsafe { egl::Config::from_ptr(std::ptr::null_mut()) };
            display
                .egl
                .create_context(display.handle, any, share.map(|it| it.handle), &attributes)
                .ok()
        };
        let handle = create(true).or_else(|| create(false))?;
        let (answers, records, loose) = Default::default();
        Some(Self { display, handle, profile, answers, records, loose })
    }

    pub fn name(&mut self) -> String {
        format!(
            "{}, {}",
            self.string(GetString, GL_RENDERER, 0),
            self.string(GetString, GL_VERSION, 0)
        )
    }

    pub fn version(&mut self) -> Option<Version> {
        Some(Version(self.integer(GL_MAJOR_VERSION)? as u8, self.integer(GL_MINOR_VERSION)? as u8))
    }

    fn string(&mut self, function: Function, name: u32, index: u32) -> String {
        let address = self.call_plainly(function, &[name, index]) as usize;
        // SAFETY: the driver gives null, or a string that lasts.
        let read = || unsafe { CStr::from_ptr(std::ptr::with_exposed_provenance(address)) };
        (address != 0).then(read).unwrap_or_default().to_string_lossy().into()
    }

    /// For a command that takes only 32-bit integers.
    pub fn call_plainly(&mut self, function: Function, values: &[u32]) -> u64 {
        assert!(function.signature().parameters.iter().all(|it| it.1 == Role::Integer));
        let values = [0, 1].map(|place| values.get(place).copied().unwrap_or(0).into());
        // SAFETY: it takes no pointer.
        unsafe { self.display.call_with(function, &values) }
    }

    pub fn integer(&mut self, state: u32) -> Option<u32> {
        self.query(GetIntegerv, &[state])
    }

    /// The one value of a query whose other parameters are one or two integers.
    pub fn query(&mut self, function: Function, values: &[u32]) -> Option<u32> {
        let mut answer = [u32::from_le_bytes([UNWRITTEN; 4]); LONGEST_FIXED_ANSWER];
        let to = answer.as_mut_ptr().expose_provenance() as u64;
        let values = [0, 1, 2].map(|place| values.get(place).map_or(to, |&it| it.into()));
        // SAFETY: it is asked only for state of a fixed length.
        unsafe { self.display.call_with(function, &values) };
        Some(answer[0]).filter(|it| it.to_le_bytes() != [UNWRITTEN; 4])
    }

    fn invoke(&mut self, function: Function, arguments: &mut [Argument]) -> u64 {
        let parameters = function.signature().parameters;
        let (mut floats, mut integers) = ([0.0; MOST_FLOATS], [0; MOST_INTEGERS]);
        let (mut next_float, mut next_integer) = (floats.iter_mut(), integers.iter_mut());
        let mut texts = Vec::new();
        let address = |pointer: *const u8| pointer.expose_provenance() as u64;
        for (argument, (_, role)) in arguments.iter_mut().zip(parameters) {
            let word = match argument {
                Argument::Value(value) => *value,
                Argument::Null => 0,
                Argument::In(bytes) => address(bytes.as_ptr()),
                Argument::Out(bytes) => address(bytes.as_mut_ptr()),
                Argument::Texts(all) => {
                    texts.extend(all.iter().map(|text| text.as_ptr()));
                    address(texts.as_ptr().cast())
                }
                Argument::Answer(_) => {
                    self.answers.resize(ROOM_FOR_ANSWERS, UNWRITTEN);
                    address(self.answers.as_mut_ptr())
                }
            };
            // A float is the low half of its register.
            match role {
                Role::Float | Role::Double => {
                    next_float.next().map(|it| *it = f64::from_bits(word))
                }
                _ => next_integer.next().map(|it| *it = word),
            };
        }
        // SAFETY: the decoder has sized each argument for its call.
        let result = unsafe { self.display.call(function, floats, integers) };
        if let (Some(Argument::Answer(answer)), Some(&(_, Role::Answer(size)))) =
            (arguments.last_mut(), parameters.last())
        {
            self.take_answer(size.into(), answer);
        }
        result
    }

    fn take_answer(&mut self, size: usize, answer: &mut Vec<u8>) {
        let is_written = |value: &[u8]| value.iter().any(|&byte| byte != UNWRITTEN);
        let values = self.answers.chunks(size);
        let fixed =
            values.clone().take(LONGEST_FIXED_ANSWER).rposition(is_written).map_or(0, |it| it + 1);
        let count = fixed + values.skip(fixed).take_while(|value| is_written(value)).count();
        let written = &mut self.answers[..count * size];
        answer.extend(&*written);
        written.fill(UNWRITTEN);
    }

    /// OpenGL ES has no `glGetBufferSubData`.
    fn read_by_mapping(&mut self, target: u64, offset: u64, bytes: &mut [u8]) {
        let range = [target, offset, bytes.len() as u64, GL_MAP_READ_BIT.into()];
        // SAFETY: a mapping that succeeds has the length that was asked for, until it is unmapped.
        unsafe {
            let from = self.display.call_with(MapBufferRange, &range) as usize;
            if from != 0 {
                bytes.as_mut_ptr().copy_from(std::ptr::with_exposed_provenance(from), bytes.len());
                self.display.call_with(UnmapBuffer, &[target]);
            }
        }
    }
}

impl Context for EglContext {
    fn attach(&mut self, surfaces: Option<[&dyn Surface; 2]>) -> bool {
        let handle = |it: &dyn Surface| Some((it as &dyn Any).downcast_ref::<Pbuffer>()?.handle);
        let [draw, read] = surfaces.map(|both| both.map(handle)).unwrap_or_default();
        self.display.egl.make_current(self.display.handle, draw, read, Some(self.handle)).is_ok()
    }

    fn detach(&mut self) {
        _ = self.display.egl.make_current(self.display.handle, None, None, None);
    }

    fn describe(&mut self) -> Description {
        let count = self.integer(GL_NUM_EXTENSIONS).unwrap_or(0);
        Description {
            vendor: self.string(GetString, GL_VENDOR, 0),
            renderer: self.string(GetString, GL_RENDERER, 0),
            extensions: (0..count).map(|it| self.string(GetStringi, GL_EXTENSIONS, it)).collect(),
        }
    }

    fn call(&mut self, function: Function, arguments: &mut [Argument]) -> u64 {
        let signature = function.signature();
        match (function, signature.class, &mut *arguments) {
            (
                GetBufferSubData,
                _,
                [Argument::Value(target), Argument::Value(offset), _, Argument::Out(bytes)],
            ) if self.profile == Profile::Es => {
                self.read_by_mapping(*target, *offset, bytes);
                return 0;
            }
            (FeedbackBuffer | SelectBuffer, _, [Argument::Value(room), .., buffer]) => {
                let records = &mut self.records[usize::from(function == FeedbackBuffer)];
                records.resize(MOST_RECORDS, 0);
                *room = (*room).min(MOST_RECORDS as u64);
                *buffer = Argument::Value(records.as_mut_ptr().expose_provenance() as u64);
            }
            (_, Class::Draws, _) => {
                let Some(loose) = self.loose.take().or_else(|| self.find_loose()) else { return 0 };
                self.switch(&loose, false);
                self.invoke(function, arguments);
                self.switch(&loose, true);
                self.loose = Some(loose);
                return 0;
            }
            (_, Class::Points | Class::Rearranges, _) => self.loose = None,
            _ => {}
        }
        let result = self.invoke(function, arguments);
        // The rest of the register is whatever the driver left there.
        match function {
            _ if !signature.has_result => 0,
            FenceSync => result,
            _ if signature.name.starts_with("glIs") || function == AreTexturesResident => {
                result & 0xff
            }
            _ => result & 0xffff_ffff,
        }
    }

    fn present(&mut self, surface: &mut dyn Surface, pixels: Option<&mut [u32]>) {
        self.call_plainly(Finish, &[]);
        if let Some((pbuffer, pixels)) =
            (surface as &mut dyn Any).downcast_mut::<Pbuffer>().zip(pixels)
        {
            pbuffer.read(pixels);
        }
    }

    fn confirms(&mut self, state: u32, value: u32) -> bool {
        self.integer(state) == Some(value)
    }

    fn records(&mut self, mode: u32) -> &[u32] {
        &self.records[usize::from(mode == GL_FEEDBACK)]
    }
}

impl Drop for EglContext {
    fn drop(&mut self) {
        _ = self.display.egl.destroy_context(self.display.handle, self.handle);
    }
}
