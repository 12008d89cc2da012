//! The window tree, and who listens to each window.
//!
//! Every window keeps all its pixels, so one that is covered loses nothing and needs no `Expose`.

use std::collections::BTreeMap;
use std::iter;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use x11rb_protocol::protocol::xproto::{Atom, EventMask};
use x11rb_protocol::x11_utils::Serialize;

use crate::budget::{Budget, Lease};
use crate::client::ClientId;
use crate::error::{Error, Result, require};
use crate::geometry::{Point, Rect};
use crate::server::Server;
use crate::setup::{DEPTH, MANAGER_WINDOW, ROOT};
use crate::surface::Surface;

pub type WindowId = u32;

const MAX_WINDOWS: usize = 4096;
const MAX_NESTING: usize = 64;

pub struct Window {
    pub parent: Option<WindowId>,
    /// From the bottom of the stack to the top.
    pub children: Vec<WindowId>,
    /// The corner of the border, in the parent, and the size inside the border.
    pub area: Rect,
    pub border_width: u16,
    /// Empty, and of depth 0, for a window that only takes input.
    pub surface: Surface,
    pub background: Background,
    pub mapped: bool,
    pub override_redirect: bool,
    /// Where it goes back to when it stops filling the screen.
    pub windowed_area: Option<Rect>,
    /// The player chose its size, and its client has not asked for another since.
    pub is_sized_by_player: bool,
    pub hides_pointer: bool,
    pub listeners: BTreeMap<ClientId, EventMask>,
    pub do_not_propagate: EventMask,
    pub properties: BTreeMap<Atom, Property>,
}

#[derive(Clone)]
pub enum Background {
    None,
    Color(u32),
    Tile(Arc<Surface>),
}

pub struct Property {
    pub kind: Atom,
    /// Bits in an item: 8, 16 or 32.
    pub format: u8,
    pub data: Vec<u8>,
    pub _lease: Lease,
}

impl Window {
    pub fn new(parent: Option<WindowId>, area: Rect, surface: Surface) -> Self {
        Self {
            parent,
            children: Vec::new(),
            area,
            border_width: 0,
            surface,
            background: Background::None,
            mapped: false,
            override_redirect: false,
            windowed_area: None,
            is_sized_by_player: false,
            hides_pointer: false,
            listeners: BTreeMap::new(),
            do_not_propagate: EventMask::NO_EVENT,
            properties: BTreeMap::new(),
        }
    }

    pub fn is_input_only(&self) -> bool {
        self.surface.depth == 0
    }

    /// The corner inside the border, in the parent.
    pub fn inside(&self) -> Point {
        self.area.origin + Point::new(self.border_width, self.border_width)
    }

    /// The clients that have selected any of `mask`.
    pub fn listening(&self, mask: EventMask) -> Vec<ClientId> {
        let listeners = self.listeners.iter().filter(|(_, selected)| selected.intersects(mask));
        listeners.map(|(&client, _)| client).collect()
    }

    /// Paints `area` with the background.
    pub fn clear(&mut self, area: Rect) {
        let area = area.intersect(self.surface.bounds());
        for y in area.rows() {
            let row = self.surface.span_mut(y, area.columns());
            match &self.background {
                Background::None => return,
                Background::Color(color) => row.fill(*color),
                Background::Tile(tile) => {
                    for (pixel, x) in row.iter_mut().zip(area.columns()) {
                        *pixel = tile.tiled(Point::new(x, y));
                    }
                }
            }
        }
    }
}

/// Indexing is for ids that come from the tree itself; a client's go through [`Self::get`].
pub struct Windows(BTreeMap<WindowId, Window>);

impl Windows {
    pub fn new(screen: Rect) -> Self {
        // Nobody sees the root, so it keeps no pixels, and drawing on it has no effect.
        let unlimited = Budget::new(usize::MAX);
        let empty = |depth| Surface::new(0, 0, depth, &unlimited).expect("the budget is unlimited");
        let mut root = Window::new(None, screen, empty(DEPTH));
        root.mapped = true;
        root.children.push(MANAGER_WINDOW);
        let manager = Window::new(Some(ROOT), Rect::new(-1, -1, 1, 1), empty(0));
        Self([(ROOT, root), (MANAGER_WINDOW, manager)].into())
    }

    pub fn get(&self, id: WindowId) -> Result<&Window> {
        self.0.get(&id).ok_or(Error::Window(id))
    }

    pub fn get_mut(&mut self, id: WindowId) -> Result<&mut Window> {
        self.0.get_mut(&id).ok_or(Error::Window(id))
    }

    /// Puts a new window on top of its siblings.
    pub fn insert(&mut self, id: WindowId, parent: WindowId, window: Window) -> Result {
        let has_room = self.0.len() < MAX_WINDOWS && self.lineage(parent).count() <= MAX_NESTING;
        require(has_room, Error::Alloc)?;
        self[parent].children.push(id);
        self.0.insert(id, window);
        Ok(())
    }

    /// Moves a window, which is not the root, to the top of another parent's children.
    pub fn reparent(&mut self, id: WindowId, parent: WindowId) -> Result {
        require(self.lineage(parent).all(|ancestor| ancestor != id), Error::Match)?;
        let depth = |member| self.lineage(member).take_while(|&above| above != id).count();
        let height = self.family(id).into_iter().map(depth).max().unwrap_or(0);
        require(self.lineage(parent).count() + height <= MAX_NESTING, Error::Alloc)?;
        if let Some(former) = self[id].parent.replace(parent) {
            self[former].children.retain(|&child| child != id);
        }
        self[parent].children.push(id);
        Ok(())
    }

    /// Removes a window that has no children.
    pub fn remove(&mut self, id: WindowId) {
        if let Some(parent) = self.0.remove(&id).and_then(|window| window.parent) {
            self[parent].children.retain(|&child| child != id);
        }
    }

    /// Stops a client's listening, and returns the windows that it made.
    pub fn forget(&mut self, client: ClientId) -> Vec<WindowId> {
        for window in self.0.values_mut() {
            window.listeners.remove(&client);
        }
        self.0.keys().copied().filter(|&id| client.owns(id)).collect()
    }

    /// A window and its ancestors, up to the root.
    pub fn lineage(&self, id: WindowId) -> impl Iterator<Item = WindowId> {
        iter::successors(Some(id), |&id| self[id].parent)
    }

    /// A window and its descendants, each before its own.
    pub fn family(&self, id: WindowId) -> Vec<WindowId> {
        let mut family = vec![id];
        let mut next = 0;
        while let Some(&member) = family.get(next) {
            family.extend(&self[member].children);
            next += 1;
        }
        family
    }

    /// The child of `ancestor` that is `id` or holds it.
    pub fn child_toward(&self, ancestor: WindowId, id: WindowId) -> Option<WindowId> {
        self.lineage(id).find(|&id| self[id].parent == Some(ancestor))
    }

    /// Whether the window exists, and is mapped along with all its ancestors.
    pub fn is_viewable(&self, id: WindowId) -> bool {
        self.0.contains_key(&id) && self.lineage(id).all(|id| self[id].mapped)
    }

    /// The inside of a window, on the screen.
    pub fn on_screen(&self, id: WindowId) -> Rect {
        let origin = self.lineage(id).fold(Point::default(), |sum, id| sum + self[id].inside());
        self[id].area.at(origin)
    }

    /// The topmost mapped child under `point`, which is relative to `parent`.
    pub fn child_at(&self, parent: WindowId, point: Point) -> Option<WindowId> {
        let is_hit = |child: &Window| child.mapped && child.area.at(child.inside()).contains(point);
        self[parent].children.iter().rev().copied().find(|&child| is_hit(&self[child]))
    }

    /// The innermost window under a point on the screen.
    pub fn window_at(&self, mut point: Point) -> WindowId {
        let mut window = ROOT;
        while let Some(child) = self.child_at(window, point) {
            point = point - self[child].inside();
            window = child;
        }
        window
    }
}

impl Index<WindowId> for Windows {
    type Output = Window;
    fn index(&self, id: WindowId) -> &Window {
        &self.0[&id]
    }
}

impl IndexMut<WindowId> for Windows {
    fn index_mut(&mut self, id: WindowId) -> &mut Window {
        self.0.get_mut(&id).expect("the tree holds only live windows")
    }
}

impl Server {
    /// Sends an event to the clients that have selected `mask` on a window.
    pub(crate) fn notify(
        &mut self,
        window: WindowId,
        mask: EventMask,
        event: &(impl Serialize + ?Sized),
    ) {
        for client in self.windows[window].listening(mask) {
            self.send_event(client, event);
        }
    }

    /// Tells those who watch a window, or its parent's children, of a change to it. `event` is
    /// given the window that was watched.
    pub(crate) fn notify_structure<E: Serialize>(
        &mut self,
        id: WindowId,
        event: impl Fn(WindowId) -> E,
    ) {
        self.notify(id, EventMask::STRUCTURE_NOTIFY, &event(id));
        if let Some(parent) = self.windows[id].parent {
            self.notify(parent, EventMask::SUBSTRUCTURE_NOTIFY, &event(parent));
        }
    }
}
