//! The guest's clocks, real or virtual. A moment is a `Duration` since the run began.

use core::time::Duration;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::errno::{Result, ensure};
use crate::{Clock, Errno, Host};

/// The virtual time that one call or backward branch takes.
const NANOSECONDS_PER_TICK: u64 = 4;

/// The date at which a seeded run begins: 2024-01-01 00:00 UTC.
pub const SEEDED_EPOCH: Duration = Duration::from_secs(1_704_067_200);

/// The longest time a guest can name, about a century. Sums of a few still fit 64-bit nanoseconds.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);

pub enum Clocks {
    Real { host: Arc<dyn Host>, boot: Duration },
    Virtual { nanoseconds: AtomicU64 },
}

impl Clocks {
    pub fn new(host: Arc<dyn Host>, seeded: bool) -> Self {
        if seeded {
            Self::Virtual { nanoseconds: AtomicU64::new(0) }
        } else {
            Self::Real { boot: host.now(Clock::Monotonic), host }
        }
    }

    pub fn monotonic(&self) -> Duration {
        match self {
            Self::Real { host, boot } => host.now(Clock::Monotonic).saturating_sub(*boot),
            Self::Virtual { nanoseconds } => Duration::from_nanos(nanoseconds.load(Relaxed)),
        }
    }

    pub fn realtime(&self) -> Duration {
        match self {
            Self::Real { host, .. } => host.now(Clock::Realtime),
            Self::Virtual { .. } => SEEDED_EPOCH + self.monotonic(),
        }
    }

    pub fn advance(&self, ticks: u64) {
        self.jump_to(self.monotonic() + duration_of_ticks(ticks));
    }

    pub fn jump_to(&self, moment: Duration) {
        if let Self::Virtual { nanoseconds } = self {
            nanoseconds.fetch_max(to_nanoseconds(moment), Relaxed);
        }
    }

    /// The moment that a timeout names: a reading of `base`, or else a time from now.
    pub fn deadline(&self, time: Duration, base: Option<TimeBase>) -> Duration {
        match base {
            None => self.monotonic() + time,
            Some(TimeBase::Monotonic) => time,
            Some(TimeBase::Realtime) => {
                let remaining = time.saturating_sub(self.realtime());
                self.monotonic() + remaining
            }
        }
    }
}

pub fn duration_of_ticks(ticks: u64) -> Duration {
    Duration::from_nanos(ticks.saturating_mul(NANOSECONDS_PER_TICK))
}

pub fn to_nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// A clock that can be waited on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeBase {
    Realtime,
    Monotonic,
}

impl TimeBase {
    /// Raw, coarse and boot-time clocks are all the same here.
    pub fn from_clock_id(id: i32) -> Result<Self> {
        match id {
            0 | 5 | 8 | 11 => Ok(Self::Realtime),
            1 | 4 | 6 | 7 | 9 => Ok(Self::Monotonic),
            _ => Err(Errno::EINVAL),
        }
    }
}

/// When a timer expires next, and how often after that.
#[derive(Clone, Copy, Default)]
pub struct Countdown {
    pub deadline: Option<Duration>,
    pub interval: Duration,
}

impl Countdown {
    /// A timer set the way `timer_settime` does it: a zero `value` disarms it.
    pub fn set(
        clocks: &Clocks,
        value: Duration,
        interval: Duration,
        base: Option<TimeBase>,
    ) -> Self {
        Self { deadline: (!value.is_zero()).then(|| clocks.deadline(value, base)), interval }
    }

    /// Counts the expirations up to `now`, and moves the deadline past them.
    pub fn expire(&mut self, now: Duration) -> u64 {
        let Some(deadline) = self.deadline.filter(|deadline| *deadline <= now) else { return 0 };
        let interval = to_nanoseconds(self.interval);
        let Some(missed) = to_nanoseconds(now - deadline).checked_div(interval) else {
            self.deadline = None;
            return 1;
        };
        self.deadline = Some(deadline + Duration::from_nanos(missed * interval) + self.interval);
        missed.saturating_add(1)
    }

    /// The interval and the time left, in the order of `itimerspec`.
    pub fn setting<T: From<Duration>>(&self, now: Duration) -> [T; 2] {
        let left = self.deadline.map_or(Duration::ZERO, |deadline| deadline.saturating_sub(now));
        [self.interval.into(), left.into()]
    }
}

/// Seconds and a fraction, in units of which a second has `PER_SECOND`.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C, packed)]
pub struct GuestTime<const PER_SECOND: i64> {
    pub seconds: i64,
    pub fraction: i64,
}

pub type Timespec = GuestTime<1_000_000_000>;
pub type Timeval = GuestTime<1_000_000>;

impl<const PER_SECOND: i64> GuestTime<PER_SECOND> {
    const NANOSECONDS_PER_UNIT: i64 = 1_000_000_000 / PER_SECOND;

    pub fn duration(self) -> Result<Duration> {
        let Self { seconds, fraction } = self;
        ensure(seconds >= 0 && (0..PER_SECOND).contains(&fraction), Errno::EINVAL)?;
        let nanoseconds = fraction * Self::NANOSECONDS_PER_UNIT;
        Ok(Duration::new(seconds as u64, nanoseconds as u32).min(LONGEST))
    }
}

impl<const PER_SECOND: i64> From<Duration> for GuestTime<PER_SECOND> {
    fn from(time: Duration) -> Self {
        let fraction = i64::from(time.subsec_nanos()) / Self::NANOSECONDS_PER_UNIT;
        Self { seconds: time.as_secs() as i64, fraction }
    }
}
