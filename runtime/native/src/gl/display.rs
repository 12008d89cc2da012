//! The driver: its EGL display, and its entry points.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::sync::OnceLock;

use gex_gl::Function;
use gex_gl::backend::Format;
use khronos_egl as egl;

const PLATFORM_DEVICE: egl::Enum = 0x313f;
const PLATFORM_SURFACELESS: egl::Enum = 0x31dd;

/// The most integers and floats that any command takes.
pub const MOST_INTEGERS: usize = 16;
pub const MOST_FLOATS: usize = 8;

/// Linux's conventions put floats in registers of their own, in order, and the caller clears the
/// stack. So any command can be called as if it had all of these parameters.
#[rustfmt::skip]
type EntryPoint = unsafe extern "C" fn(
    f64, f64, f64, f64, f64, f64, f64, f64,
    u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
) -> u64;

pub struct Display {
    pub egl: egl::DynamicInstance<egl::EGL1_5>,
    pub handle: egl::Display,
    entry_points: Vec<OnceLock<Option<EntryPoint>>>,
}

// SAFETY: EGL's handles may be used from any thread.
unsafe impl Send for Display {}
// SAFETY: and EGL has its own locks.
unsafe impl Sync for Display {}

impl Display {
    pub fn open(library: &Path, wants_gpu: bool) -> Result<Self, String> {
        // SAFETY: the file is an implementation of EGL.
        let egl =
            unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required_from_filename(library) };
        let egl = egl.map_err(|error| format!("cannot load {}: {error}", library.display()))?;
        let gpus = if wants_gpu { gpus(&egl) } else { Vec::new() };
        let gpus = gpus.into_iter().map(|device| (PLATFORM_DEVICE, device));
        let open = |(platform, native)| {
            // SAFETY: each platform is given what it takes: a device, or nothing.
            let display =
                unsafe { egl.get_platform_display(platform, native, &[egl::ATTRIB_NONE]) };
            display.ok().filter(|&display| egl.initialize(display).is_ok())
        };
        let handle = gpus.chain([(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY)]).find_map(open);
        let handle = handle.ok_or_else(|| format!("{} finds no driver", library.display()))?;
        Ok(Self { egl, handle, entry_points: vec![OnceLock::new(); Function::COUNT] })
    }

    pub fn config(&self, format: Format) -> Option<egl::Config> {
        let sizes = [
            (egl::RED_SIZE, 8),
            (egl::ALPHA_SIZE, if format.has_alpha { 8 } else { 0 }),
            (egl::DEPTH_SIZE, 24),
            (egl::STENCIL_SIZE, 8),
            (egl::SAMPLES, if format.is_multisampled { 4 } else { 0 }),
        ];
        let kind = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, egl::OPENGL_BIT];
        let wanted: Vec<_> =
            sizes.into_iter().flat_map(<[_; 2]>::from).chain(kind).chain([egl::NONE]).collect();
        let mut configs = Vec::with_capacity(1024);
        self.egl.choose_config(self.handle, &wanted, &mut configs).ok()?;
        let has = |config, (name, size)| {
            self.egl.get_config_attrib(self.handle, config, name) == Ok(size)
        };
        configs.into_iter().find(|&config| sizes.into_iter().all(|size| has(config, size)))
    }

    /// Calls a command in the thread's current context. One that the driver lacks gives 0.
    ///
    /// # Safety
    /// Each pointer among `integers` must lead to all that the command may touch.
    pub unsafe fn call(
        &self,
        function: Function,
        [f0, f1, f2, f3, f4, f5, f6, f7]: [f64; MOST_FLOATS],
        [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]: [u64; MOST_INTEGERS],
    ) -> u64 {
        let find = || {
            let address = self.egl.get_proc_address(function.signature().name)?;
            // SAFETY: see `EntryPoint`.
            Some(unsafe { std::mem::transmute::<extern "system" fn(), EntryPoint>(address) })
        };
        self.entry_points[function as usize].get_or_init(find).map_or(0, |entry| {
            // SAFETY: the caller vouches for the arguments.
            unsafe {
                entry(
                    f0, f1, f2, f3, f4, f5, f6, f7, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p,
                )
            }
        })
    }

    /// The same for a command that takes no float.
    ///
    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_with(&self, function: Function, values: &[u64]) -> u64 {
        let mut integers = [0; MOST_INTEGERS];
        integers[..values.len()].copy_from_slice(values);
        // SAFETY: the caller vouches for the arguments.
        unsafe { self.call(function, [0.0; MOST_FLOATS], integers) }
    }
}

/// The devices that are not software.
fn gpus(egl: &egl::DynamicInstance<egl::EGL1_5>) -> Vec<*mut c_void> {
    type List = unsafe extern "system" fn(i32, *mut *mut c_void, *mut i32) -> u32;
    type Describe = unsafe extern "system" fn(*mut c_void, i32) -> *const c_char;
    let found =
        ["eglQueryDevicesEXT", "eglQueryDeviceStringEXT"].map(|it| egl.get_proc_address(it));
    let [Some(list), Some(describe)] = found else { return Vec::new() };
    let (mut devices, mut count) = ([std::ptr::null_mut(); 16], 0);
    // SAFETY: these are the extension's prototypes, the array has the room that is claimed, and a
    // string that is not null ends in a zero.
    unsafe {
        let list = std::mem::transmute::<extern "system" fn(), List>(list);
        let describe = std::mem::transmute::<extern "system" fn(), Describe>(describe);
        list(devices.len() as i32, devices.as_mut_ptr(), &mut count);
        let is_gpu = |&device: &*mut c_void| {
            let extensions = describe(device, egl::EXTENSIONS);
            !extensions.is_null()
                && !CStr::from_ptr(extensions).to_string_lossy().contains("software")
        };
        devices.into_iter().take(count as usize).filter(is_gpu).collect()
    }
}
