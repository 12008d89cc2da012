//! The host's libasound, loaded only when there is something to play, so that gex runs without it.
//! On a desktop its `default` device leads to PipeWire or PulseAudio.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
use std::time::Duration;

use gex_sound::{RATE, Sample};
use libloading::Library;

const PLAYBACK: c_int = 0;
const S16_LE: c_int = 2;
const WRITE_INTERLEAVED: c_int = 3;

type Pcm = *mut c_void;

macro_rules! functions {
    ($(fn $name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        struct Asound {
            $($name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Asound {
            fn load() -> Result<Self, libloading::Error> {
                // SAFETY: libasound's constructors ask nothing of the caller, the types are those of
                // its headers, and the library is never unloaded.
                unsafe {
                    let library = Box::leak(Box::new(Library::new("libasound.so.2")?));
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* })
                }
            }
        }
    };
}

functions! {
    fn snd_lib_error_set_handler(extern "C" fn()) -> c_int;
    fn snd_strerror(c_int) -> *const c_char;
    fn snd_pcm_open(*mut Pcm, *const c_char, c_int, c_int) -> c_int;
    fn snd_pcm_set_params(Pcm, c_int, c_int, c_uint, c_uint, c_int, c_uint) -> c_int;
    fn snd_pcm_writei(Pcm, *const Sample, c_ulong) -> c_long;
    fn snd_pcm_recover(Pcm, c_int, c_int) -> c_int;
    fn snd_pcm_drain(Pcm) -> c_int;
    fn snd_pcm_prepare(Pcm) -> c_int;
    fn snd_pcm_close(Pcm) -> c_int;
}

/// Takes the library's own messages, which run to a page where there is no card.
extern "C" fn ignore() {}

impl Asound {
    fn check(&self, status: c_int) -> Result<(), String> {
        if status >= 0 {
            return Ok(());
        }
        // SAFETY: any number has a message, which lasts at least until the next call.
        let cause = unsafe { CStr::from_ptr((self.snd_strerror)(status)) };
        Err(format!("ALSA's default device gave \"{}\"", cause.to_string_lossy()))
    }
}

/// An open stream in the mixer's format. An error is a clause that says what went wrong.
pub struct Device {
    asound: Asound,
    pcm: Pcm,
}

impl Device {
    /// It starts to play once it holds as much as `latency`.
    pub fn open(latency: Duration) -> Result<Self, String> {
        let _held = gex_machine::lock(&super::ENVIRONMENT);
        let asound = Asound::load().map_err(|_| "libasound.so.2 is not installed")?;
        let mut pcm = std::ptr::null_mut();
        // SAFETY: the name is a C string. A function may ignore the arguments that it is called with.
        asound.check(unsafe {
            (asound.snd_lib_error_set_handler)(ignore);
            (asound.snd_pcm_open)(&mut pcm, c"default".as_ptr(), PLAYBACK, 0)
        })?;
        let device = Self { asound, pcm };
        let (set, latency) = (device.asound.snd_pcm_set_params, latency.as_micros() as c_uint);
        // SAFETY: the stream is open.
        device.asound.check(unsafe { set(pcm, S16_LE, WRITE_INTERLEAVED, 2, RATE, 1, latency) })?;
        Ok(device)
    }

    /// Waits until all of `samples` are queued.
    pub fn write(&mut self, mut samples: &[Sample]) -> Result<(), String> {
        let Self { asound, pcm } = self;
        while !samples.is_empty() {
            // SAFETY: the stream is open, and its frames are `Sample`s.
            let count =
                unsafe { (asound.snd_pcm_writei)(*pcm, samples.as_ptr(), samples.len() as _) };
            match usize::try_from(count) {
                Ok(count) => samples = &samples[count..],
                // SAFETY: the stream is open.
                Err(_) => asound.check(unsafe { (asound.snd_pcm_recover)(*pcm, count as _, 1) })?,
            }
        }
        Ok(())
    }

    /// Plays what is queued, however little it is, and gets ready for more.
    pub fn drain(&mut self) -> Result<(), String> {
        // SAFETY: the stream is open. A drain fails if it has run dry already.
        self.asound.check(unsafe {
            (self.asound.snd_pcm_drain)(self.pcm);
            (self.asound.snd_pcm_prepare)(self.pcm)
        })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the stream is open, and is not used again.
        unsafe { (self.asound.snd_pcm_close)(self.pcm) };
    }
}
