//! The section directory of a file. Entries are read when the file is opened, and each section is
//! decoded on first access.

use std::fmt::Debug;
use std::sync::OnceLock;

use bytes::Bytes;

use super::cursor::Cursor;
use super::error::{Error, ErrorContext, ErrorKind, Result};
use super::int::Int;
use super::limits::{Limits, section_limit_error};
use super::packing::Packing;
use super::sink::Sink;
use super::tables::Tables;

/// The directory entry of one section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The kind of section.
    pub kind: u64,
    /// The common and the section-specific flags.
    pub flags: u64,
    /// The offset of the section in the input file.
    pub offset: u64,
    /// The serialized size of the section in the input file.
    pub size: u64,
}

/// Identifies a field of an [`Entry`].
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "named after the fields of `Entry`")]
pub enum Role {
    Kind,
    Flags,
    Offset,
    Size,
}

/// The encoding of a section directory.
#[derive(Clone, Debug)]
pub struct DirectoryFormat {
    /// The encoding of the entry count.
    pub count: Int,
    /// The fields of an entry and their encodings, in storage order.
    pub entry: Vec<(Role, Int)>,
    /// How sections are compressed.
    pub packing: Option<Packing>,
}

/// The content of a section of any kind in a spec. Generated code implements it.
pub trait Section: Sized + Send + Sync {
    /// The parameters of the encoding: the version, the switches and the table lengths.
    type Scope: Copy + Debug + Default + Send + Sync;

    /// The flags that distinguish sections of the same kind.
    const GROUP_MASK: u64;

    /// The kinds that the spec defines.
    const KINDS: &[u64];

    /// The kinds that index a stream of another section.
    const INDEX_KINDS: &[u64];

    /// The encoding of the directory.
    fn directory_format(scope: &Self::Scope) -> DirectoryFormat;

    /// The name of `kind`, or `None` if the spec does not define it.
    fn name(kind: u64) -> Option<&'static str>;

    /// Whether the version in `scope` allows sections of `kind`.
    fn is_allowed(kind: u64, scope: &Self::Scope) -> bool;

    /// The switches in `scope` that are flags specific to `kind`, each with its mask.
    fn flags(kind: u64, scope: &mut Self::Scope) -> Vec<(&mut bool, u64)>;

    /// Creates an empty section of `kind`.
    fn new_empty(kind: u64) -> Self;

    /// Creates a section of uninterpreted bytes.
    fn from_opaque_bytes(bytes: Bytes) -> Self;

    /// The bytes of a section that is not interpreted.
    fn opaque_bytes(&self) -> Option<&Bytes>;

    /// Decodes section `index` from `input`, a cursor over all of `source`.
    ///
    /// # Panics
    /// If `index` is out of bounds for `directory`.
    fn read(
        directory: &Directory<Self>,
        index: usize,
        input: &mut Cursor,
        source: &Bytes,
        scope: &mut Self::Scope,
    ) -> Result<Self>;

    /// Whether the section or one of its streams was read with an unknown tagged block.
    fn has_unknown_blocks(&self) -> bool;

    /// Adds to `tables` the tables that the section stores in `scope`.
    fn number_tables(&self, scope: &Self::Scope, tables: &mut Tables) -> Result<()>;

    /// If a writer omits the sections of `kind` from `directory` because of the version in `scope`,
    /// returns the message of the resulting loss.
    fn find_omission_message(
        _directory: &Directory<Self>,
        _kind: u64,
        _scope: &Self::Scope,
    ) -> Option<&'static str> {
        None
    }

    /// Describes what omitting the section loses. Adds its tables to `tables` without storing them,
    /// so that later references keep their values.
    fn omit_content(&self, _tables: &mut Tables) -> Result<OmittedContent> {
        Ok(OmittedContent::default())
    }

    /// Encodes the section as entry `index`.
    ///
    /// # Panics
    /// May panic if `index` is out of bounds for `directory`.
    fn write(
        &self,
        directory: &Directory<Self>,
        index: usize,
        context: &WriteContext<Self::Scope>,
        output: &mut Sink,
    ) -> Result<()>;
}

/// The state of a file that its sections share while they are encoded.
#[derive(Debug)]
pub struct WriteContext<Scope> {
    /// The scope of each section.
    pub scopes: Vec<Scope>,
    /// Element `i` has the tables that precede section `i`. One more element has the tables that
    /// are in effect after the last section.
    pub(super) tables: Vec<Tables>,
    /// For each section, its content if it is omitted.
    pub(super) omitted: Vec<Option<OmittedContent>>,
}

/// The data in a section that a writer omits.
#[derive(Clone, Copy, Debug, Default)]
pub struct OmittedContent {
    /// Whether a field has a non-default value.
    pub has_values: bool,
    /// The number of unknown blocks that were skipped when the section was read.
    pub unknown_block_count: u64,
}

/// The content of one kind of section.
pub trait Content<S>: Into<S> {
    /// The value of [`Entry::kind`] for this content.
    const KIND: u64;

    /// The content of `section`, if it is of this kind.
    fn from_section(section: &S) -> Option<&Self>;
}

/// The sections of a file.
///
/// A method that returns a section fails if the section cannot be decoded. Section indexes are
/// invalidated by [`arrange`](Self::arrange).
#[derive(Clone, Debug)]
pub struct Directory<S: Section> {
    pub(super) slots: Vec<Slot<S>>,
    /// Indexes into `slots`, in the order in which the section contents are stored.
    pub(super) byte_order: Vec<usize>,
    /// The input file. The remaining fields describe how it was read.
    file: Bytes,
    end: u64,
    scope: S::Scope,
    pub(super) limits: Limits,
    is_eager: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Slot<S> {
    entry: Entry,
    is_from_file: bool,
    /// Whether the content is the serialized bytes of an unknown section, which may be compressed.
    pub is_verbatim: bool,
    content: OnceLock<Result<S>>,
}

impl<S: Section> Default for Directory<S> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            byte_order: Vec::new(),
            file: Bytes::new(),
            end: 0,
            scope: S::Scope::default(),
            limits: Limits::default(),
            is_eager: false,
        }
    }
}

impl<S: Section> Directory<S> {
    /// Reads the entries from `input`, a cursor over `file`, and sets their flags in `scope`. If
    /// `is_eager`, the caller must call [`decode_all`](Self::decode_all) next.
    ///
    /// # Errors
    /// If a section is not allowed in the version or exceeds a limit. Unless `is_eager`, also if a
    /// section extends past the end of `file`.
    pub fn read(
        input: &mut Cursor,
        file: &Bytes,
        scope: &mut S::Scope,
        is_eager: bool,
    ) -> Result<Self> {
        let format = S::directory_format(scope);
        let limits = *input.limits();
        let (mut slots, mut unpacked_bytes) = (Vec::new(), 0);
        // An error in a later entry takes precedence over the size limit.
        let mut size_error = None;
        let mut read_entry = |input: &mut Cursor| {
            if slots.len() == limits.sections {
                return Err(section_limit_error(limits.sections).at(input.offset()));
            }
            let (offset, mut entry) = (input.offset(), Entry::default());
            for &(role, encoding) in &format.entry {
                *entry.field_mut(role) = input.read_uint(encoding)?;
            }
            // An eager reader reports a truncated section after the errors of earlier sections.
            if !is_eager {
                Self::check_bounds(&entry, file).map_err(|error| error.at(offset))?;
            }
            Self::check_allowed(entry.kind, scope).map_err(|error| error.at(offset))?;
            let is_verbatim = S::name(entry.kind).is_none();
            let size = match format.packing_of(&entry).filter(|_| !is_verbatim) {
                Some(packing) => packing.declared_size(&entry.slice_file(file)),
                None => entry.slice_file(file).len() as u64,
            };
            if let Err(error) = limits.check_section_size(&mut unpacked_bytes, size) {
                size_error.get_or_insert(
                    error
                        .at(offset)
                        .in_section(S::name(entry.kind), false)
                        .within_element(slots.len()),
                );
            }
            for (switch, mask) in S::flags(entry.kind, scope) {
                *switch |= entry.flags & mask != 0;
            }
            slots.push(Slot { entry, is_from_file: true, is_verbatim, content: OnceLock::new() });
            Ok(())
        };
        for index in 0..input.read_uint(format.count)? {
            read_entry(input).within_element(index as usize)?;
        }
        size_error.map_or(Ok(()), Err)?;
        let end = input.offset();
        input.read_bytes(input.remaining().len() as u64)?;
        let mut byte_order: Vec<_> = (0..slots.len()).collect();
        byte_order.sort_by_key(|&index| (slots[index].entry.offset, slots[index].entry.size));
        Ok(Self { slots, byte_order, file: file.clone(), end, scope: *scope, limits, is_eager })
    }

    /// Whether decoding a section also decodes the records of its streams.
    pub fn is_eager(&self) -> bool {
        self.is_eager
    }

    /// The entries, in order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Entry> + Clone {
        self.slots.iter().map(|slot| &slot.entry)
    }

    /// The offset of the first byte after the entries in the input file.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// The entry of section `index`.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn entry(&self, index: usize) -> &Entry {
        &self.slots[index].entry
    }

    /// The flags that distinguish section `index` from others of its kind.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn group(&self, index: usize) -> u64 {
        self.entry(index).flags & S::GROUP_MASK
    }

    /// Whether section `index` is compressed.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn is_packed(&self, index: usize) -> bool {
        self.packing_at(index).is_some()
    }

    /// The content of section `index`. If the kind is unknown or the size is 0, it is opaque: the
    /// serialized bytes, which are not decompressed.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn section(&self, index: usize) -> Result<&S> {
        let content = self.slots[index].content.get_or_init(|| self.decode_section(index));
        content.as_ref().map_err(Error::clone)
    }

    /// The non-empty sections of kind `C`, each with its index.
    pub fn all<'a, C: Content<S> + 'a>(&'a self) -> impl Iterator<Item = Result<(usize, &'a C)>> {
        let positions = (0..self.slots.len()).filter(|&index| self.entry(index).kind == C::KIND);
        positions.filter_map(|index| {
            let content = self.section(index).map(C::from_section).transpose()?;
            Some(content.map(|content| (index, content)))
        })
    }

    /// The first section of kind `C` in `group`.
    pub fn in_group<C: Content<S>>(&self, group: u64) -> Result<Option<&C>> {
        match self.find_section(C::KIND, group) {
            Some(index) => self.section(index).map(C::from_section),
            None => Ok(None),
        }
    }

    /// The index and content of the section of kind `C` that is paired with section `index`. Within
    /// a section group, the nth section of one kind is paired with the nth section of the other
    /// kind.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn find_paired<C: Content<S>>(&self, index: usize) -> Result<Option<(usize, &C)>> {
        let group = self.group(index);
        let ordinal = self.find_sections(self.entry(index).kind, group).position(|at| at == index);
        match ordinal.and_then(|ordinal| self.find_sections(C::KIND, group).nth(ordinal)) {
            Some(paired) => Ok(Some(paired).zip(C::from_section(self.section(paired)?))),
            None => Ok(None),
        }
    }

    /// Searches the sections of `kinds` backward from `index`, exclusive, and returns the first
    /// value that `select` yields.
    pub fn find_last_before<'a, T>(
        &'a self,
        index: usize,
        kinds: &[u64],
        select: impl Fn(&'a S) -> Option<T>,
    ) -> Result<Option<T>> {
        (0..index.min(self.slots.len()))
            .rev()
            .filter(|&index| kinds.contains(&self.entry(index).kind))
            .find_map(|index| self.section(index).map(&select).transpose())
            .transpose()
    }

    /// The decompressed bytes of section `index` in the input file.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn unpacked(&self, index: usize) -> Result<Bytes> {
        let entry @ &Entry { kind, offset, .. } = self.entry(index);
        let stored = entry.slice_file(&self.file);
        let Some(packing) = self.packing_at(index).filter(|_| entry.size > 0) else {
            return Ok(stored);
        };
        // For an unknown section, only the serialized size has been checked against the limit, so
        // check the decompressed size here.
        (self.limits.check_section_size(&mut 0, packing.declared_size(&stored)))
            .and_then(|()| packing.read(&mut Cursor::new(&stored, offset, &self.limits)))
            .map_err(|error| error.in_section(S::name(kind), false))
    }

    /// Replaces the section of the same kind in `group` with `content`, or appends a new section.
    pub fn put<C: Content<S>>(&mut self, content: C, group: u64) {
        self.put_section(C::KIND, group, content.into());
    }

    /// Like [`put`](Self::put), for a section of any kind. Opaque bytes are uncompressed, and must
    /// be empty unless `kind` is unknown.
    pub fn put_section(&mut self, kind: u64, group: u64, section: S) {
        let index = self.find_section(kind, group).unwrap_or_else(|| {
            self.byte_order.push(self.slots.len());
            self.slots.push(Slot::new_empty(kind, group));
            self.slots.len() - 1
        });
        let slot = &mut self.slots[index];
        (slot.content, slot.is_verbatim) = (OnceLock::from(Ok(section)), false);
    }

    /// Reorders the sections to match `slots`, a list of `(kind, group)`, and adds empty sections
    /// for the slots that have no section. Unlisted sections move to the end. `byte_order` is the
    /// storage order of the contents, as indexes into `slots`.
    ///
    /// # Errors
    /// If a section cannot be decoded.
    ///
    /// # Panics
    /// If `byte_order` is not a permutation of the indexes of `slots`.
    pub fn arrange(&mut self, slots: &[(u64, u64)], byte_order: &[usize]) -> Result<()> {
        let mut sorted_order = byte_order.to_vec();
        sorted_order.sort_unstable();
        let is_permutation = sorted_order.into_iter().eq(0..slots.len());
        assert!(is_permutation, "byte_order is not a permutation of the slot indexes");
        self.decode_all()?;
        let mut arranged = Vec::new();
        for &(kind, group) in slots {
            arranged.push(match self.find_section(kind, group) {
                Some(index) => self.slots.remove(index),
                None => Slot::new_empty(kind, group),
            });
        }
        arranged.append(&mut self.slots);
        self.byte_order = byte_order.iter().copied().chain(slots.len()..arranged.len()).collect();
        self.slots = arranged;
        Ok(())
    }

    /// Sets or clears the common flags in `mask` on the sections of `kind`, or on all sections if
    /// it is `None`. Unknown sections that were read keep their flags. Fails if a section cannot be
    /// decoded.
    pub fn set_flags(&mut self, kind: Option<u64>, mask: u64, is_set: bool) -> Result<()> {
        self.decode_all()?;
        for Slot { entry, is_verbatim, .. } in &mut self.slots {
            if !*is_verbatim && kind.is_none_or(|kind| kind == entry.kind) {
                entry.flags = if is_set { entry.flags | mask } else { entry.flags & !mask };
            }
        }
        Ok(())
    }

    fn check_bounds(entry: &Entry, file: &Bytes) -> Result<()> {
        let &Entry { kind, offset, size, .. } = entry;
        if size > 0 && offset.checked_add(size).is_none_or(|end| end > file.len() as u64) {
            let name = S::name(kind).map_or_else(|| kind.to_string(), str::to_owned);
            let message = format!(
                "truncated: section {name} has {size} bytes at offset {offset}, but the file has {} bytes",
                file.len()
            );
            return Err(Error::new(ErrorKind::Truncated, message));
        }
        Ok(())
    }

    fn check_allowed(kind: u64, scope: &S::Scope) -> Result<()> {
        match S::name(kind) {
            Some(name) if !S::is_allowed(kind, scope) => Err(Error::new(
                ErrorKind::UnsupportedVersion,
                format_args!("the file's version does not allow section {name}"),
            )),
            _ => Ok(()),
        }
    }

    fn find_section(&self, kind: u64, group: u64) -> Option<usize> {
        self.find_sections(kind, group).next()
    }

    fn find_sections(&self, kind: u64, group: u64) -> impl Iterator<Item = usize> {
        (0..self.slots.len())
            .filter(move |&index| self.entry(index).kind == kind && self.group(index) == group)
    }

    fn packing_at(&self, index: usize) -> Option<Packing> {
        S::directory_format(&self.scope).packing_of(self.entry(index))
    }

    /// Decodes every section, in directory order. Fails at the first invalid one.
    pub fn decode_all(&self) -> Result<()> {
        (0..self.slots.len()).try_for_each(|index| self.section(index).map(drop))
    }

    /// Whether any section that can be decoded has an unknown tagged block.
    pub fn has_unknown_blocks(&self) -> bool {
        (0..self.slots.len()).any(|index| self.section(index).is_ok_and(S::has_unknown_blocks))
    }

    fn decode_section(&self, index: usize) -> Result<S> {
        let entry = self.entry(index);
        Self::check_bounds(entry, &self.file).map_err(|error| error.at(entry.offset))?;
        if entry.size == 0 || S::name(entry.kind).is_none() {
            return Ok(S::from_opaque_bytes(entry.slice_file(&self.file)));
        }
        let bytes = self.unpacked(index)?;
        let mut scope = self.get_read_scope(index);
        let is_packed = self.is_packed(index);
        let mut input = Cursor::new(&bytes, if is_packed { 0 } else { entry.offset }, &self.limits);
        S::read(self, index, &mut input, &bytes, &mut scope)
            .and_then(|section| input.expect_end().map(|()| section))
            .map_err(|error| error.in_section(S::name(entry.kind), is_packed))
    }

    /// The scope that section `index` is decoded with.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn get_read_scope(&self, index: usize) -> S::Scope {
        let (entry, mut scope) = (self.entry(index), self.scope);
        for (switch, mask) in S::flags(entry.kind, &mut scope) {
            *switch = entry.flags & mask != 0;
        }
        scope
    }

    /// The scope of section `index`, given the file's `scope`. If the input file set a flag on
    /// another section of the same kind but not on this section, the flag stays clear for this
    /// section.
    ///
    /// # Panics
    /// If `index` is out of bounds.
    pub fn scope_at(&self, index: usize, scope: &S::Scope) -> S::Scope {
        let Slot { entry, is_from_file, .. } = &self.slots[index];
        let (mut section_scope, mut read_scope) = (*scope, self.scope);
        let flags = S::flags(entry.kind, &mut section_scope).into_iter();
        for ((is_set, mask), (was_set, _)) in flags.zip(S::flags(entry.kind, &mut read_scope)) {
            *is_set &= !(*was_set && *is_from_file && entry.flags & mask == 0);
        }
        section_scope
    }
}

impl<S: Section> Slot<S> {
    fn new_empty(kind: u64, group: u64) -> Self {
        Self {
            entry: Entry { kind, flags: group, ..Entry::default() },
            is_from_file: false,
            is_verbatim: false,
            content: OnceLock::from(Ok(S::new_empty(kind))),
        }
    }
}

impl DirectoryFormat {
    pub(super) fn packing_of(&self, entry: &Entry) -> Option<Packing> {
        self.packing.filter(|packing| entry.flags & packing.flag != 0)
    }
}

impl Entry {
    /// The bytes of the section that are within `file`. An empty section may have any offset.
    fn slice_file(&self, file: &Bytes) -> Bytes {
        let clamp = |offset: u64| offset.min(file.len() as u64) as usize;
        file.slice(clamp(self.offset)..clamp(self.offset.saturating_add(self.size)))
    }

    pub(super) fn field_mut(&mut self, role: Role) -> &mut u64 {
        match role {
            Role::Kind => &mut self.kind,
            Role::Flags => &mut self.flags,
            Role::Offset => &mut self.offset,
            Role::Size => &mut self.size,
        }
    }
}
