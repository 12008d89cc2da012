//! The ELF objects that have code in an address space, and those of them that a provider replaces.

use gex_kernel::MappedFile;
use gex_provider::{Export, Library, Manifest, Symbol};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

/// What happens in place of a replaced library's function.
#[derive(Clone)]
pub(crate) enum Binding {
    Adapter {
        provider: usize,
        export: Export,
    },
    /// A constructor or destructor.
    Nothing,
    /// An export, by name, that the provider lacks.
    Missing(String),
}

struct Object {
    /// Where its code was mapped. The object is gone once the start of that is.
    code: Range<u64>,
    file: MappedFile,
    /// Its symbols and load bias, read when first needed.
    parsed: OnceCell<Option<(Library, u64)>>,
}

impl Object {
    fn parsed(&self) -> Option<&(Library, u64)> {
        let parse = || {
            let library = Library::parse(&self.file.read_all().ok()?)?;
            let bias = library.load_bias(self.code.start, self.file.offset)?;
            Some((library, bias))
        };
        self.parsed.get_or_init(parse).as_ref()
    }
}

pub(crate) struct Objects {
    providers: Arc<[Manifest]>,
    in_load_order: Vec<Object>,
    bindings: FxHashMap<u64, Binding>,
}

impl Objects {
    pub fn new(providers: Arc<[Manifest]>) -> Objects {
        Objects { providers, in_load_order: Vec::new(), bindings: FxHashMap::default() }
    }

    /// Notes that a file's code was mapped, and says whether a provider stands in for it.
    pub fn add(&mut self, code: &Range<u64>, file: &MappedFile) -> bool {
        let object = Object { code: code.clone(), file: file.clone(), parsed: OnceCell::new() };
        let provider = stand_in(&self.providers, &object);
        if let (Some(provider), Some((library, bias))) =
            (provider, provider.and_then(|_| object.parsed()))
        {
            for (name, symbol) in library.symbols.iter().filter(|(_, symbol)| symbol.is_function) {
                let address = symbol.address.wrapping_add(*bias);
                // The linker may have folded several functions into one address.
                match self.providers[provider].adapter(name) {
                    Some(export) => {
                        _ = self.bindings.insert(address, Binding::Adapter { provider, export })
                    }
                    None => {
                        _ = self.bindings.entry(address).or_insert(Binding::Missing(name.clone()))
                    }
                }
            }
            let initializers = library.initializers.iter().map(|at| at.wrapping_add(*bias));
            self.bindings.extend(initializers.map(|address| (address, Binding::Nothing)));
        }
        self.in_load_order.push(object);
        provider.is_some()
    }

    pub fn remove(&mut self, range: &Range<u64>) {
        self.in_load_order.retain(|object| !range.contains(&object.code.start));
        self.bindings.retain(|address, _| !range.contains(address));
    }

    pub fn binding(&self, address: u64) -> Option<Binding> {
        self.bindings.get(&address).cloned()
    }

    /// The first definition of a symbol, at its address in memory.
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.in_load_order.iter().filter_map(Object::parsed).find_map(|(library, bias)| {
            let symbol = library.symbols.get(name)?;
            Some(Symbol { address: symbol.address.wrapping_add(*bias), ..*symbol })
        })
    }
}

/// The provider that claims the object's soname and implements some of its exports.
fn stand_in(providers: &[Manifest], object: &Object) -> Option<usize> {
    let soname =
        gex_provider::soname(|offset, size| object.file.read_at(offset, size).unwrap_or_default());
    // An object without a soname goes by its file's name.
    let soname = soname.as_deref().or(object.file.path.rsplit('/').next())?;
    providers.iter().position(|provider| {
        provider.sonames.iter().any(|claimed| claimed == soname)
            && object.parsed().is_some_and(|(library, _)| {
                library.symbols.keys().any(|name| provider.adapter(name).is_some())
            })
    })
}
