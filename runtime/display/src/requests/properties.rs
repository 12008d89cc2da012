//! How clients talk to each other and to the window manager: properties, selections and sent events.

use x11rb_protocol::protocol::xproto::{self, *};
use x11rb_protocol::x11_utils::TryParse;

use super::default;
use crate::error::{Error, Result, require};
use crate::server::Server;
use crate::setup::{ROOT, SHM};
use crate::window::{Property, WindowId};

/// The bit of an event's code that says a client sent it.
const SENT: u8 = 0x80;

impl Server {
    pub(super) fn intern_atom(&mut self, request: &InternAtomRequest) -> Result {
        let atom = match request.only_if_exists {
            true => self.atoms.find(&request.name).unwrap_or(0),
            false => self.atoms.intern(&request.name)?,
        };
        self.reply(InternAtomReply { atom, ..default() })
    }

    pub(super) fn get_atom_name(&mut self, atom: Atom) -> Result {
        self.reply(GetAtomNameReply { name: self.atoms.name(atom)?.into(), ..default() })
    }

    pub(crate) fn store_property(
        &mut self,
        window: WindowId,
        name: Atom,
        mode: PropMode,
        (kind, format, new): (Atom, u8, &[u8]),
    ) -> Result {
        self.atoms.name(name).and(self.atoms.name(kind))?;
        require([8, 16, 32].contains(&format), Error::Value(format.into()))?;
        let properties = &mut self.windows.get_mut(window)?.properties;
        let kept = properties.get(&name).filter(|_| mode != PropMode::REPLACE);
        require(kept.is_none_or(|old| (old.kind, old.format) == (kind, format)), Error::Match)?;
        let old = kept.map_or(&[][..], |old| &old.data);
        let _lease = self.budget.lease(old.len() + new.len())?;
        let data = if mode == PropMode::PREPEND { [new, old] } else { [old, new] }.concat();
        properties.insert(name, Property { kind, format, data, _lease });
        self.notify_property(window, name, xproto::Property::NEW_VALUE);
        Ok(())
    }

    pub(super) fn delete_property(&mut self, window: WindowId, name: Atom) -> Result {
        if self.windows.get_mut(window)?.properties.remove(&name).is_some() {
            self.notify_property(window, name, xproto::Property::DELETE);
        }
        Ok(())
    }

    fn notify_property(&mut self, window: WindowId, atom: Atom, state: xproto::Property) {
        let (response_type, time) = (PROPERTY_NOTIFY_EVENT, self.time);
        let event = PropertyNotifyEvent { response_type, sequence: 0, window, atom, time, state };
        self.notify(window, EventMask::PROPERTY_CHANGE, &event);
    }

    pub(super) fn get_property(&mut self, request: &GetPropertyRequest) -> Result {
        self.atoms.name(request.property)?;
        let properties = &self.windows.get(request.window)?.properties;
        let Some(&Property { kind: type_, format, ref data, .. }) =
            properties.get(&request.property)
        else {
            return self.reply(GetPropertyReply::default());
        };
        if ![0, type_].contains(&request.type_) {
            return self.reply(GetPropertyReply {
                format,
                type_,
                bytes_after: data.len() as u32,
                ..default()
            });
        }
        let in_bytes = |units: u32| (units as usize).saturating_mul(4);
        let rest =
            data.get(in_bytes(request.long_offset)..).ok_or(Error::Value(request.long_offset))?;
        let (value, after) = rest.split_at(rest.len().min(in_bytes(request.long_length)));
        let reply = GetPropertyReply {
            format,
            type_,
            bytes_after: after.len() as u32,
            value_len: value.len() as u32 / u32::from(format / 8),
            value: value.into(),
            ..default()
        };
        if request.delete && after.is_empty() {
            self.delete_property(request.window, request.property)?;
        }
        self.reply(reply)
    }

    pub(super) fn list_properties(&mut self, window: WindowId) -> Result {
        let atoms = self.windows.get(window)?.properties.keys().copied().collect();
        self.reply(ListPropertiesReply { atoms, ..default() })
    }

    pub(super) fn set_selection_owner(&mut self, request: &SetSelectionOwnerRequest) -> Result {
        let selection = request.selection;
        self.atoms.name(selection)?;
        let previous = match request.owner {
            0 => self.selections.remove(&selection),
            owner => self.windows.get(owner).map(|_| self.selections.insert(selection, owner))?,
        };
        if let Some(owner) =
            previous.filter(|&owner| request.owner == 0 || !self.requester.owns(owner))
        {
            let (response_type, time) = (SELECTION_CLEAR_EVENT, self.time);
            self.send_to_owner(
                owner,
                &SelectionClearEvent { response_type, sequence: 0, time, owner, selection },
            );
        }
        Ok(())
    }

    pub(super) fn get_selection_owner(&mut self, selection: Atom) -> Result {
        let owner = self.selections.get(&selection).copied().unwrap_or(0);
        self.reply(GetSelectionOwnerReply { owner, ..default() })
    }

    pub(super) fn convert_selection(&mut self, request: &ConvertSelectionRequest) -> Result {
        let &ConvertSelectionRequest { requestor, selection, target, property, time } = request;
        if let Some(&owner) = self.selections.get(&selection) {
            let response_type = SELECTION_REQUEST_EVENT;
            let event = SelectionRequestEvent {
                response_type,
                sequence: 0,
                time,
                owner,
                requestor,
                selection,
                target,
                property,
            };
            self.send_to_owner(owner, &event);
        } else {
            let response_type = SELECTION_NOTIFY_EVENT;
            let event = SelectionNotifyEvent {
                response_type,
                time,
                requestor,
                selection,
                target,
                ..default()
            };
            self.send_event(self.requester, &event);
        }
        Ok(())
    }

    pub(super) fn forward_event(&mut self, request: &SendEventRequest) -> Result {
        let mut event = *request.event;
        let code = event[0] & !SENT;
        // Any other code would make its receiver misread the stream.
        let is_event =
            (KEY_PRESS_EVENT..=MAPPING_NOTIFY_EVENT).contains(&code) || code == SHM.first_event;
        require(is_event, Error::Value(code.into()))?;
        event[0] |= SENT;
        let window = match request.destination {
            0 => self.seat.pointer_window,
            1 => self.seat.focus.unwrap_or(ROOT),
            window => self.windows.get(window).map(|_| window)?,
        };
        let mask = request.event_mask;
        if mask == EventMask::NO_EVENT {
            self.send_to_owner(window, &event[..]);
        } else if let Some((reached, _)) = self.propagate(window, mask)
            && (request.propagate || reached == window)
        {
            self.notify(reached, mask, &event[..]);
        }
        match ClientMessageEvent::try_parse(&event) {
            Ok((message, _)) if window == ROOT && code == CLIENT_MESSAGE_EVENT => {
                self.manager_message(&message)
            }
            _ => Ok(()),
        }
    }
}
