//! One process's contexts and drawables, and the requests in `guest/device.h`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gex_kernel::{Errno, Handle, Task};

use crate::backend::{Format, Offer, Profile, Size, Version};
use crate::context::Context;
use crate::drawables::Drawables;
use crate::guest::Guest;
use crate::{Graphics, lock};

const OFFER: u32 = 0x6700;
const CREATE_CONTEXT: u32 = 0x6701;
const DESTROY_CONTEXT: u32 = 0x6702;
const CREATE_PBUFFER: u32 = 0x6703;
const DESTROY_PBUFFER: u32 = 0x6704;
const MAKE_CURRENT: u32 = 0x6705;
const SUBMIT: u32 = 0x6706;
const SWAP: u32 = 0x6707;
const MEASURE: u32 = 0x6708;

const ALPHA: u64 = 1;
const SRGB: u64 = 2;
const SINGLE_BUFFER: u64 = 4;
const MULTISAMPLE: u64 = 8;

const MOST_CONTEXTS: usize = 64;

/// The most words, and the most bytes, in a batch.
const LONGEST_BATCH: u64 = 1 << 20;

/// A request's arguments, and then its answer.
type Words = [u64; 4];

pub(crate) struct Session {
    graphics: Arc<Graphics>,
    offer: Offer,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    contexts: BTreeMap<u64, Arc<Mutex<Context>>>,
    contexts_made: u64,
    /// The context that each thread has.
    current: BTreeMap<i32, u64>,
    drawables: Drawables,
}

impl Tables {
    fn context_of(&self, task: &Task) -> Option<Arc<Mutex<Context>>> {
        self.contexts.get(self.current.get(&task.tid())?).cloned()
    }

    fn is_current(&self, context: u64) -> bool {
        self.current.values().any(|&current| current == context)
    }
}

impl Handle for Session {
    fn ioctl(&self, task: &Task, request: u32, address: u64) -> Result<(), Errno> {
        let mut bytes = [[0; 8]; 4];
        task.read_memory(address, bytes.as_flattened_mut())?;
        let answer = self.answer(task, request, bytes.map(u64::from_le_bytes));
        task.write_memory(
            address,
            answer.ok_or(Errno::EINVAL)?.map(u64::to_le_bytes).as_flattened(),
        )
    }
}

impl Session {
    pub fn new(graphics: Arc<Graphics>, offer: Offer) -> Self {
        Self { graphics, offer, tables: Mutex::default() }
    }

    fn answer(&self, task: &Task, request: u32, words @ [a, b, c, _]: Words) -> Option<Words> {
        let graphics = &*self.graphics;
        let tables = || lock(&self.tables);
        let value = match request {
            OFFER => {
                let number = |Version(major, minor)| u64::from(major * 10 + minor);
                let [compatibility, core, es] = self.offer.versions.map(|it| it.map_or(0, number));
                return Some([compatibility, core, es, self.offer.can_multisample.into()]);
            }
            CREATE_CONTEXT => self.create_context(a, b, c)?,
            DESTROY_CONTEXT => {
                let mut tables = tables();
                (!tables.is_current(a)).then(|| tables.contexts.remove(&a))?.map(|_| 1)?
            }
            CREATE_PBUFFER => {
                let size = Size { width: b.try_into().ok()?, height: c.try_into().ok()? };
                tables().drawables.create_pbuffer(graphics, format(a), size)?
            }
            DESTROY_PBUFFER => {
                tables().drawables.destroy_pbuffer(graphics, a);
                1
            }
            MAKE_CURRENT => self.make_current(task, words).map(|()| 1)?,
            SUBMIT => return self.submit(task, words),
            SWAP => self.swap(task, a).map(|()| 1)?,
            MEASURE => {
                let Size { width, height } = tables().drawables.size(graphics, a)?;
                return Some([width.into(), height.into(), 0, 0]);
            }
            _ => return None,
        };
        Some([value, 0, 0, 0])
    }

    fn create_context(&self, profile: u64, version: u64, share: u64) -> Option<u64> {
        let newest = (*self.offer.versions.get(profile as usize)?)?;
        let profile = Profile::ALL[profile as usize];
        let wanted = Version((version / 10).try_into().ok()?, (version % 10) as u8);
        // Every version serves those before it, but for the first of OpenGL ES.
        (wanted <= newest && (profile != Profile::Es || wanted.0 > 1)).then_some(())?;

        let tables = &mut *lock(&self.tables);
        (tables.contexts.len() < MOST_CONTEXTS).then_some(())?;
        let share = if share == 0 { None } else { Some(lock(tables.contexts.get(&share)?)) };
        let context = Context::new(&self.graphics, profile, newest, share.as_deref())?;
        drop(share);
        tables.contexts_made += 1;
        tables.contexts.insert(tables.contexts_made, Arc::new(Mutex::new(context)));
        Some(tables.contexts_made)
    }

    /// A context or a window that is not to be had leaves all as it was.
    fn make_current(&self, task: &Task, [id, bits, draw, read]: Words) -> Option<()> {
        let (graphics, tables) = (&*self.graphics, &mut *lock(&self.tables));
        let context = if id == 0 { None } else { Some(tables.contexts.get(&id)?.clone()) };
        let is_own = tables.current.get(&task.tid()) == Some(&id);
        let mut wanted = vec![draw, read];
        wanted.dedup();
        wanted.retain(|&drawable| drawable != 0);
        let exists = |&drawable: &u64| tables.drawables.size(graphics, drawable).is_some();
        ((is_own || !tables.is_current(id)) && wanted.iter().all(exists)).then_some(())?;

        if let Some(before) = tables.context_of(task) {
            let mut before = lock(&before);
            if is_own && before.draws_on(&wanted) {
                before.follow_windows(graphics);
                return Some(());
            }
            tables.drawables.put_back(graphics, before.detach());
            tables.current.remove(&task.tid());
        }
        let Some(context) = context else { return Some(()) };
        let mut context = lock(&context);
        let take = |&drawable: &u64| tables.drawables.take(graphics, drawable, format(bits));
        let canvases: Vec<_> = wanted.iter().filter_map(take).collect();
        let is_whole = canvases.len() == wanted.len();
        if !(context.attach(canvases, bits & SINGLE_BUFFER == 0) && is_whole) {
            tables.drawables.put_back(graphics, context.detach());
            return None;
        }
        tables.current.insert(task.tid(), id);
        Some(())
    }

    fn submit(&self, task: &Task, [words, word_count, bytes, byte_count]: Words) -> Option<Words> {
        (word_count.max(byte_count) <= LONGEST_BATCH).then_some(())?;
        let guest = Guest { task, copies: (0, &[]) };
        let words = guest.read_u64s(words, word_count).ok()?;
        let guest = Guest { task, copies: (bytes, &guest.read(bytes, byte_count).ok()?) };
        let context = lock(&self.tables).context_of(task)?;
        let mut context = lock(&context);
        let result = context.run(&self.graphics, guest, &words);
        Some([result, context.has_client_arrays().into(), 0, 0])
    }

    fn swap(&self, task: &Task, drawable: u64) -> Option<()> {
        let graphics = &*self.graphics;
        let context = lock(&self.tables).context_of(task)?;
        let mut frame = lock(&context).present(graphics, drawable, None);
        if frame.is_none() {
            let mut tables = lock(&self.tables);
            frame = lock(&context).present(graphics, drawable, tables.drawables.idle(drawable));
        }
        let (window, pixels, width) = frame?;
        graphics.windows().present(task.kernel(), window, &pixels, width);
        lock(&context).follow_windows(graphics);
        Some(())
    }
}

fn format(bits: u64) -> Format {
    let [has_alpha, is_srgb, is_multisampled] = [ALPHA, SRGB, MULTISAMPLE].map(|it| bits & it != 0);
    Format { has_alpha, is_srgb, is_multisampled }
}
