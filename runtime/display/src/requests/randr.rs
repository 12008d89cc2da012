//! RANDR 1.3: one output on one CRTC, which does not rotate, scale or pan.

use x11rb_protocol::protocol::randr::*;
use x11rb_protocol::protocol::render::Transform;

use super::default;
use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::monitor::REFRESH_RATE;
use crate::server::Server;
use crate::setup::{CRTC, FIRST_MODE, OUTPUT, ROOT, millimetres};
use crate::window::WindowId;

const VERSION: (u32, u32) = (1, 3);

/// The time of the last change to what is on offer, which is the server's start.
const CONFIGURED: u32 = 1;

/// One, in 16.16 fixed point.
const ONE: i32 = 1 << 16;

fn check_output(output: Output) -> Result {
    require(output == OUTPUT, Error::Output(output))
}

fn check_crtc(crtc: Crtc) -> Result {
    require(crtc == CRTC, Error::Crtc(crtc))
}

fn mode_name(mode: Rect) -> String {
    format!("{}x{}", mode.width, mode.height)
}

/// Clients divide the clock by the totals for the refresh rate, so a mode needs timings.
fn mode_info(id: Mode, mode: Rect) -> ModeInfo {
    let Rect { width, height, .. } = mode;
    ModeInfo {
        id,
        width,
        height,
        dot_clock: (mode.area() as u32).saturating_mul(REFRESH_RATE.into()),
        hsync_start: width,
        hsync_end: width,
        htotal: width,
        vsync_start: height,
        vsync_end: height,
        vtotal: height,
        name_len: mode_name(mode).len() as u16,
        ..default()
    }
}

impl Server {
    pub(super) fn randr_version(&mut self, asked: &QueryVersionRequest) -> Result {
        let (major_version, minor_version) =
            VERSION.min((asked.major_version, asked.minor_version));
        self.reply(QueryVersionReply { major_version, minor_version, ..default() })
    }

    /// The screen as version 1.1 sees it: a list of sizes.
    pub(super) fn get_screen_info(&mut self, window: WindowId) -> Result {
        self.windows.get(window)?;
        let size = |&Rect { width, height, .. }| ScreenSize {
            width,
            height,
            mwidth: millimetres(width),
            mheight: millimetres(height),
        };
        let count = self.monitor.modes.len();
        self.reply(GetScreenInfoReply {
            rotations: Rotation::ROTATE0,
            root: ROOT,
            timestamp: self.time,
            config_timestamp: CONFIGURED,
            size_id: self.monitor.mode().unwrap_or(0) as u16,
            rotation: Rotation::ROTATE0,
            rate: REFRESH_RATE,
            // A count and a rate for each size.
            n_info: 2 * count as u16,
            sizes: self.monitor.modes.iter().map(size).collect(),
            rates: vec![RefreshRates { rates: vec![REFRESH_RATE] }; count],
            ..default()
        })
    }

    pub(super) fn set_screen_config(&mut self, request: &SetScreenConfigRequest) -> Result {
        let &SetScreenConfigRequest { window, size_id, rotation, rate, .. } = request;
        self.windows.get(window)?;
        let mode = self.monitor.modes.get(usize::from(size_id));
        let &mode = mode.ok_or(Error::Value(size_id.into()))?;
        require(rotation == Rotation::ROTATE0, Error::Match)?;
        require([0, REFRESH_RATE].contains(&rate), Error::Value(rate.into()))?;
        self.place_window(ROOT, mode)?;
        self.show(Some(mode))?;
        self.reply(SetScreenConfigReply {
            new_timestamp: self.time,
            config_timestamp: CONFIGURED,
            root: ROOT,
            ..default()
        })
    }

    pub(super) fn get_screen_size_range(&mut self, window: WindowId) -> Result {
        self.windows.get(window)?;
        let Rect { width: max_width, height: max_height, .. } = self.monitor.largest();
        self.reply(GetScreenSizeRangeReply {
            min_width: 1,
            min_height: 1,
            max_width,
            max_height,
            ..default()
        })
    }

    pub(super) fn set_screen_size(&mut self, request: &SetScreenSizeRequest) -> Result {
        self.windows.get(request.window)?;
        let screen = Rect::new(0, 0, request.width, request.height);
        require(screen.area() > 0 && self.monitor.largest().encloses(screen), Error::Value(0))?;
        require(self.monitor.shown.is_none_or(|shown| screen.encloses(shown)), Error::Match)?;
        self.place_window(ROOT, screen)
    }

    /// Also answers `GetScreenResourcesCurrent`, whose reply has the same form.
    pub(super) fn get_screen_resources(&mut self, window: WindowId) -> Result {
        self.windows.get(window)?;
        let modes = self.monitor.modes.iter().copied();
        self.reply(GetScreenResourcesReply {
            timestamp: self.time,
            config_timestamp: CONFIGURED,
            crtcs: vec![CRTC],
            outputs: vec![OUTPUT],
            modes: (FIRST_MODE..).zip(modes.clone()).map(|(id, it)| mode_info(id, it)).collect(),
            names: modes.map(mode_name).collect::<String>().into(),
            ..default()
        })
    }

    pub(super) fn get_output_primary(&mut self, window: WindowId) -> Result {
        self.windows.get(window)?;
        self.reply(GetOutputPrimaryReply { output: OUTPUT, ..default() })
    }

    pub(super) fn get_output_info(&mut self, output: Output) -> Result {
        check_output(output)?;
        let Rect { width, height, .. } = self.monitor.largest();
        self.reply(GetOutputInfoReply {
            timestamp: self.time,
            crtc: self.monitor.shown.map_or(0, |_| CRTC),
            mm_width: millimetres(width).into(),
            mm_height: millimetres(height).into(),
            connection: Connection::CONNECTED,
            num_preferred: 1,
            crtcs: vec![CRTC],
            modes: (FIRST_MODE..).take(self.monitor.modes.len()).collect(),
            name: b"screen".into(),
            ..default()
        })
    }

    pub(super) fn list_output_properties(&mut self, output: Output) -> Result {
        check_output(output)?;
        self.reply(ListOutputPropertiesReply::default())
    }

    pub(super) fn get_output_property(&mut self, output: Output) -> Result {
        check_output(output)?;
        self.reply(GetOutputPropertyReply::default())
    }

    pub(super) fn get_crtc_info(&mut self, crtc: Crtc) -> Result {
        check_crtc(crtc)?;
        let Rect { origin, width, height } = self.monitor.shown.unwrap_or_default();
        self.reply(GetCrtcInfoReply {
            timestamp: self.time,
            x: origin.x as i16,
            y: origin.y as i16,
            width,
            height,
            mode: self.monitor.mode().map_or(0, |index| FIRST_MODE + index as u32),
            rotation: Rotation::ROTATE0,
            rotations: Rotation::ROTATE0,
            outputs: self.monitor.shown.map(|_| OUTPUT).into_iter().collect(),
            possible: vec![OUTPUT],
            ..default()
        })
    }

    pub(super) fn set_crtc_config(&mut self, request: &SetCrtcConfigRequest) -> Result {
        let &SetCrtcConfigRequest { crtc, x, y, mode, rotation, ref outputs, .. } = request;
        check_crtc(crtc)?;
        outputs.iter().copied().try_for_each(check_output)?;
        require(rotation == Rotation::ROTATE0 && outputs.is_empty() == (mode == 0), Error::Match)?;
        let size = self.monitor.modes.get(mode.wrapping_sub(FIRST_MODE) as usize);
        require(size.is_some() || mode == 0, Error::Mode(mode))?;
        let shown = size.map(|size| size.at(Point::new(x, y)));
        let screen = self.windows[ROOT].area;
        require(shown.is_none_or(|shown| screen.encloses(shown)), Error::Value(mode))?;
        self.show(shown)?;
        self.reply(SetCrtcConfigReply { timestamp: self.time, ..default() })
    }

    /// A ramp of no entries is how clients learn that gamma cannot be set. `GetCrtcGamma`'s reply
    /// then has the same form.
    pub(super) fn get_crtc_gamma_size(&mut self, crtc: Crtc) -> Result {
        check_crtc(crtc)?;
        self.reply(GetCrtcGammaSizeReply::default())
    }

    pub(super) fn get_crtc_transform(&mut self, crtc: Crtc) -> Result {
        check_crtc(crtc)?;
        let identity = Transform { matrix11: ONE, matrix22: ONE, matrix33: ONE, ..default() };
        self.reply(GetCrtcTransformReply {
            pending_transform: identity,
            current_transform: identity,
            ..default()
        })
    }

    pub(super) fn get_panning(&mut self, crtc: Crtc) -> Result {
        check_crtc(crtc)?;
        self.reply(GetPanningReply { timestamp: self.time, ..default() })
    }

    fn show(&mut self, shown: Option<Rect>) -> Result {
        self.monitor.shown = shown;
        self.refit_fullscreen_windows()
    }
}
