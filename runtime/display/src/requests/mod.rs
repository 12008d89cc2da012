//! The table of requests. What is not here gets an `Implementation` error.

mod colors;
mod contexts;
mod devices;
mod drawing;
mod fonts;
mod images;
mod properties;
mod randr;
mod windows;

use x11rb_protocol::protocol::xproto::{
    GetPointerControlReply, GetPointerMappingReply, GetScreenSaverReply, ListExtensionsReply,
    QueryBestSizeReply, QueryExtensionReply, Str,
};
use x11rb_protocol::protocol::{Request, bigreq, shm};

use crate::client::MAX_REQUEST_LENGTH;
use crate::error::{Error, Result};
use crate::geometry::Point;
use crate::server::{Resource, Server, SharedMemory};
use crate::setup::EXTENSIONS;

impl Server {
    pub(crate) fn dispatch(&mut self, request: Request, memory: &dyn SharedMemory) -> Result {
        use Request::*;
        match request {
            CreateWindow(r) => self.create_window(&r),
            ChangeWindowAttributes(r) => self.change_attributes(r.window, &r.value_list),
            GetWindowAttributes(r) => self.get_attributes(r.window),
            DestroyWindow(r) => self.destroy_window(r.window),
            DestroySubwindows(r) => self.for_each_child(r.window, Self::destroy_window),
            ReparentWindow(r) => self.reparent_window(&r),
            MapWindow(r) => self.map_window(r.window),
            MapSubwindows(r) => self.for_each_child(r.window, Self::map_window),
            UnmapWindow(r) => self.unmap_window(r.window),
            UnmapSubwindows(r) => self.for_each_child(r.window, Self::unmap_window),
            ConfigureWindow(r) => self.configure_window(r.window, &r.value_list),
            GetGeometry(r) => self.get_geometry(r.drawable),
            QueryTree(r) => self.query_tree(r.window),
            TranslateCoordinates(r) => self.translate_coordinates(&r),

            InternAtom(r) => self.intern_atom(&r),
            GetAtomName(r) => self.get_atom_name(r.atom),
            ChangeProperty(r) => {
                self.store_property(r.window, r.property, r.mode, (r.type_, r.format, &r.data))
            }
            DeleteProperty(r) => self.delete_property(r.window, r.property),
            GetProperty(r) => self.get_property(&r),
            ListProperties(r) => self.list_properties(r.window),
            SetSelectionOwner(r) => self.set_selection_owner(&r),
            GetSelectionOwner(r) => self.get_selection_owner(r.selection),
            ConvertSelection(r) => self.convert_selection(&r),
            SendEvent(r) => self.forward_event(&r),

            GrabPointer(r) => self.grab_pointer(&r),
            UngrabPointer(_) => self.ungrab(|seat| &mut seat.pointer_grab),
            GrabKeyboard(r) => self.grab_keyboard(&r),
            UngrabKeyboard(_) => self.ungrab(|seat| &mut seat.keyboard_grab),
            QueryPointer(r) => self.query_pointer(r.window),
            WarpPointer(r) => self.warp_pointer(&r),
            SetInputFocus(r) => self.set_input_focus(r.focus),
            GetInputFocus(_) => self.get_input_focus(),
            QueryKeymap(_) => self.query_keymap(),
            GetKeyboardMapping(r) => self.get_keyboard_mapping(&r),
            GetModifierMapping(_) => self.get_modifier_mapping(),
            GetKeyboardControl(_) => self.get_keyboard_control(),
            GetPointerMapping(_) => {
                self.reply(GetPointerMappingReply { map: (1..=7).collect(), ..default() })
            }
            GetPointerControl(_) => self.reply(GetPointerControlReply {
                acceleration_numerator: 1,
                acceleration_denominator: 1,
                ..default()
            }),

            CreatePixmap(r) => self.create_pixmap(&r),
            CreateGC(r) => self.create_gc(&r),
            ChangeGC(r) => self.change_gc(r.gc, &r.value_list),
            CopyGC(r) => self.copy_gc(&r),
            SetClipRectangles(r) => self.set_clip_rectangles(&r),

            ClearArea(r) => self.clear_area(&r),
            PolyPoint(r) => self.draw(r.drawable, r.gc, |painter| {
                drawing::path(r.coordinate_mode, &r.points)
                    .into_iter()
                    .for_each(|at| painter.point(at));
            }),
            PolyLine(r) => self.draw(r.drawable, r.gc, |painter| {
                painter.polyline(&drawing::path(r.coordinate_mode, &r.points));
            }),
            FillPoly(r) => self.draw(r.drawable, r.gc, |painter| {
                painter.fill_polygon(&drawing::path(r.coordinate_mode, &r.points));
            }),
            PolySegment(r) => self.draw_each(r.drawable, r.gc, &r.segments, |painter, line| {
                painter.polyline(&[Point::new(line.x1, line.y1), Point::new(line.x2, line.y2)]);
            }),
            PolyRectangle(r) => {
                self.draw_each(r.drawable, r.gc, &r.rectangles, |p, area| p.rectangle(area.into()))
            }
            PolyFillRectangle(r) => self.draw_each(r.drawable, r.gc, &r.rectangles, |p, area| {
                p.fill_rectangle(area.into())
            }),
            PolyArc(r) => self.draw_each(r.drawable, r.gc, &r.arcs, |p, arc| p.arc(arc)),
            PolyFillArc(r) => self.draw_each(r.drawable, r.gc, &r.arcs, |p, arc| p.fill_arc(arc)),
            CopyArea(r) => self.copy_area(&r, None),
            CopyPlane(r) => self.copy_plane(&r),
            PutImage(r) => self.put_image(&r),
            GetImage(r) => self.get_image(&r),

            OpenFont(r) => self.add_resource(r.fid, Resource::Font),
            QueryFont(r) => self.query_font(r.font),
            ListFonts(_) => self.list_fonts(),
            ListFontsWithInfo(_) => self.list_fonts_with_info(),
            PolyText8(r) => self.poly_text(&r),
            ImageText8(r) => self.image_text(&r),

            CreateColormap(r) => self.add_resource(r.mid, Resource::Colormap),
            AllocColor(r) => self.alloc_color([r.red, r.green, r.blue]),
            AllocNamedColor(r) => self.alloc_named_color(&r.name),
            LookupColor(r) => self.lookup_color(&r.name),
            QueryColors(r) => self.query_colors(&r.pixels),
            // A true-colour visual has no cells to write.
            AllocColorCells(_) | AllocColorPlanes(_) => Err(Error::Alloc),

            CreateCursor(r) => self.create_cursor(&r),
            CreateGlyphCursor(r) => self.add_resource(r.cid, Resource::Cursor { is_blank: false }),
            QueryBestSize(r) => {
                self.reply(QueryBestSizeReply { width: r.width, height: r.height, ..default() })
            }
            GetScreenSaver(_) => self.reply(GetScreenSaverReply::default()),

            FreePixmap(r) => self.free(r.pixmap),
            FreeGC(r) => self.free(r.gc),
            CloseFont(r) => self.free(r.font),
            FreeColormap(r) => self.free(r.cmap),
            FreeCursor(r) => self.free(r.cursor),

            QueryExtension(r) => self.query_extension(&r.name),
            ListExtensions(_) => {
                let names = EXTENSIONS.map(|(name, _)| Str { name: name.into() }).into();
                self.reply(ListExtensionsReply { names, ..default() })
            }
            BigreqEnable(_) => self.enable_big_requests(),
            ShmQueryVersion(_) => {
                // 1.2 would bring segments that are passed as file descriptors.
                self.reply(shm::QueryVersionReply {
                    major_version: 1,
                    minor_version: 1,
                    ..default()
                })
            }
            ShmAttach(r) => self.attach_segment(&r, memory),
            ShmDetach(r) => self.free(r.shmseg),
            ShmPutImage(r) => self.put_shared_image(&r, memory),
            ShmGetImage(r) => self.get_shared_image(&r, memory),

            RandrQueryVersion(r) => self.randr_version(&r),
            RandrGetScreenInfo(r) => self.get_screen_info(r.window),
            RandrSetScreenConfig(r) => self.set_screen_config(&r),
            RandrGetScreenSizeRange(r) => self.get_screen_size_range(r.window),
            RandrSetScreenSize(r) => self.set_screen_size(&r),
            RandrGetScreenResources(r) => self.get_screen_resources(r.window),
            RandrGetScreenResourcesCurrent(r) => self.get_screen_resources(r.window),
            RandrGetOutputPrimary(r) => self.get_output_primary(r.window),
            RandrGetOutputInfo(r) => self.get_output_info(r.output),
            RandrListOutputProperties(r) => self.list_output_properties(r.output),
            RandrGetOutputProperty(r) => self.get_output_property(r.output),
            RandrQueryOutputProperty(_) => Err(Error::Name),
            RandrGetCrtcInfo(r) => self.get_crtc_info(r.crtc),
            RandrSetCrtcConfig(r) => self.set_crtc_config(&r),
            RandrGetCrtcGammaSize(r) => self.get_crtc_gamma_size(r.crtc),
            RandrGetCrtcGamma(r) => self.get_crtc_gamma_size(r.crtc),
            RandrGetCrtcTransform(r) => self.get_crtc_transform(r.crtc),
            RandrGetPanning(r) => self.get_panning(r.crtc),
            // The one monitor is never unplugged, is always the primary, and has no gamma ramp.
            RandrSelectInput(_) | RandrSetOutputPrimary(_) | RandrSetCrtcGamma(_) => Ok(()),

            // These concern what this display does not have: a bell, a screen saver, key repeat,
            // pointer acceleration, a drawn cursor, colour cells, frozen devices or dashes.
            Bell(_)
            | SetScreenSaver(_)
            | ForceScreenSaver(_)
            | ChangeKeyboardControl(_)
            | ChangePointerControl(_)
            | RecolorCursor(_)
            | InstallColormap(_)
            | UninstallColormap(_)
            | FreeColors(_)
            | AllowEvents(_)
            | SetDashes(_)
            | NoOperation(_) => Ok(()),
            // These keep other programs off the server or its input, and a game has no such rivals.
            GrabServer(_) | UngrabServer(_) | GrabButton(_) | UngrabButton(_) | GrabKey(_)
            | UngrabKey(_) => Ok(()),

            Unknown(..) => Err(Error::Request),
            _ => Err(Error::Implementation),
        }
    }

    fn free(&mut self, id: u32) -> Result {
        self.resources.remove(&id).map(drop).ok_or(Error::Value(id))
    }

    fn query_extension(&mut self, name: &[u8]) -> Result {
        let found = EXTENSIONS.iter().find(|(known, _)| known.as_bytes() == name);
        self.reply(found.map_or(default(), |(_, extension)| QueryExtensionReply {
            present: true,
            major_opcode: extension.major_opcode,
            first_event: extension.first_event,
            first_error: extension.first_error,
            ..default()
        }))
    }

    fn enable_big_requests(&mut self) -> Result {
        self.clients.entry(self.requester).and_modify(|client| client.big_requests = true);
        self.reply(bigreq::EnableReply { maximum_request_length: MAX_REQUEST_LENGTH, ..default() })
    }
}

/// The rest of a reply or event. Its sequence number and length are filled in as it is sent.
fn default<T: Default>() -> T {
    T::default()
}
