//! Lets OpenGL draw on the screen's windows.

use gex_gl::Windows;
use gex_gl::backend::{Renderer, Size};
use gex_kernel::Kernel;

use super::Screen;

impl Windows for Screen {
    fn size(&self, window: u32) -> Option<Size> {
        let (width, height) = self.lock().server.window_size(window)?;
        Some(Size { width, height })
    }

    fn wants_pixels(&self) -> bool {
        self.lock().viewer.wants_pixels()
    }

    fn present(&self, kernel: &Kernel, window: u32, pixels: &[u32], width: u16) {
        let mut state = self.lock_at(kernel);
        if state.server.swap(window, pixels, width) {
            state.show_frame(kernel);
            state.flush();
        }
    }

    fn use_renderer(&self, kernel: &Kernel, renderer: &Renderer) {
        self.lock().viewer.use_renderer(kernel, renderer);
    }

    fn warn(&self, message: &str) {
        self.lock().viewer.warn(message);
    }
}
