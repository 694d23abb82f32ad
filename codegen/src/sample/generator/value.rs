//! Generates the value of one field.

use std::mem;

use sampleprof_spec::ir::{Shape, TableId};
use sampleprof_spec::plan::{Encoding, Extent, Int, Wire};
use serde_json::json;

use super::{ActiveTable, Generated, Generator, Result, format_hex, get_extent_maximum};
use crate::sample::conditions::get_range;
use crate::sample::goals::{Feature, GoalId, NodeId, ValueClass};
use crate::sample::solver::Owner;

/// The number of records per unit of scale after which the lists of a section stay empty.
const RECORDS_PER_SCALE: u64 = 8;
/// Lengths around the point at which a ULEB128 or a `u8` prefix overflows.
const BOUNDARY_LENGTHS: [u64; 4] = [127, 128, 255, 256];
/// Characters that need an escape in JSON, or several bytes in UTF-8.
const UNUSUAL_CHARACTERS: [&str; 8] = ["\0", "\n", " ", "\"", "\\", "é", "€", "𝄞"];

/// The field that is being generated, and what the selected goals require of it.
#[derive(Clone, Copy)]
pub(super) struct Request<'r> {
    pub node: NodeId,
    pub shape: &'r Shape,
    /// The value of an integer.
    pub number: Option<u64>,
    /// If the field is on the route, the goals that its first record must follow.
    pub route: Option<&'r [GoalId]>,
}

impl Request<'_> {
    fn to_feature(self, class: ValueClass) -> Feature {
        Feature::Value(self.node, class)
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn generate_field(&mut self, wire: &'a Wire, request: Request) -> Result<Generated> {
        // Each field has its own random numbers, so that lengthening one field leaves later fields
        // unchanged.
        let field_random = self.random.fork();
        let outer_random = mem::replace(&mut self.random, field_random);
        let result = match wire {
            Wire::List { .. } | Wire::Spans { .. } | Wire::Stream(_) => {
                self.generate_list(wire, request)
            }
            _ => self.generate_element(wire, request),
        };
        self.random = outer_random;
        result
    }

    /// Generates a single value, or one element if `wire` is a list, a table or a stream.
    fn generate_element(&mut self, wire: &Wire, request: Request) -> Result<Generated> {
        match wire {
            Wire::Int { int, .. } => {
                let number = self.generate_integer(wire, *int, request)?;
                Ok(Generated { json: number.into(), is_set: number != 0 })
            }
            Wire::Hash { int, .. } => {
                let hash = self.generate_integer(wire, *int, request)?;
                Ok(Generated { json: json!({ "hash": hash }), is_set: true })
            }
            Wire::Spans { hook, .. } => {
                let int = Int { bits: 64, encoding: Encoding::Little };
                let number = Some(self.random.next_u64());
                self.generate_element(
                    &Wire::Hash { hook: *hook, int },
                    Request { number, ..request },
                )
            }
            Wire::CString => self.generate_string(None, request),
            Wire::Bytes(extent) => self.generate_string(Some(extent), request),
            Wire::Ref { table, int } => {
                self.advance_by_integer(*int, 0)?;
                self.generate_reference(*table, request)
            }
            Wire::Record(form) | Wire::Stream(form) => {
                if let Wire::Record(_) = wire {
                    self.coverage.add(request.to_feature(ValueClass::NonEmpty));
                }
                self.generate_record(Owner::Form(*form), request.route.unwrap_or_default())
            }
            Wire::List { element, .. } => self.generate_element(element, request),
        }
    }

    fn generate_integer(&mut self, wire: &Wire, int: Int, request: Request) -> Result<u64> {
        let (minimum, maximum) = get_range(wire).expect("an integer has a range");
        let bounds = [(ValueClass::Minimum, minimum), (ValueClass::Maximum, maximum)]
            .map(|(class, bound)| (request.to_feature(class), bound));
        let number = (request.number.filter(|number| (minimum..=maximum).contains(number)))
            .or_else(|| Some(bounds.iter().find(|(feature, _)| self.should_cover(*feature))?.1));
        let number = number.unwrap_or_else(|| {
            let is_short = self.scale == 0 && int.fixed_width().is_none() && !self.random.one_in(3);
            let limit = if is_short { maximum.min(minimum | 0x7f) } else { maximum };
            self.random.next_integer(minimum, limit)
        });
        for (feature, _) in bounds.into_iter().filter(|(_, bound)| *bound == number) {
            self.coverage.add(feature);
        }
        self.advance_by_integer(int, number).map(|()| number)
    }

    /// Counts a string or list of variable length. Returns the number of bytes by which the value
    /// must be lengthened, or 0.
    fn take_extension(&mut self) -> u64 {
        let index = self.progress.resizable_count;
        self.progress.resizable_count += 1;
        let extension = self.progress.extension.take_if(|request| request.resizable_index == index);
        extension.map_or(0, |extension| extension.byte_count)
    }

    /// Generates a string or bytes. Without an `extent`, the string is NUL-terminated.
    fn generate_string(&mut self, extent: Option<&Extent>, request: Request) -> Result<Generated> {
        let [empty, non_utf8] =
            [ValueClass::EmptyString, ValueClass::NonUtf8].map(|class| request.to_feature(class));
        let is_binary = self.should_cover(non_utf8) || self.random.one_in(10);
        let length = if let Some(Extent::Fixed(length)) = extent {
            *length
        } else {
            let length = if !self.is_target(non_utf8) && self.should_cover(empty) {
                0
            } else if self.scale == super::MAX_SCALE && self.random.one_in(64) {
                *self.random.choose(&BOUNDARY_LENGTHS).unwrap_or(&0)
            } else {
                self.random.next_in_range(is_binary.into(), 2 * self.scale + 1)
            };
            let maximum = extent.map_or(u64::MAX, get_extent_maximum);
            length.saturating_add(self.take_extension()).min(maximum)
        };
        self.advance_offset(length)?;
        match extent {
            Some(extent) => self.advance_by_prefix(extent, length)?,
            None => self.advance_offset(1)?,
        }

        let bytes = self.generate_bytes(length as usize, is_binary, extent.is_some());
        let text = str::from_utf8(&bytes);
        if text.is_err() || bytes.is_empty() {
            self.coverage.add(if bytes.is_empty() { empty } else { non_utf8 });
        }
        let shape = if let Shape::List(element) = request.shape { element } else { request.shape };
        let json = match (shape, text) {
            (Shape::Bytes, _) => format_hex(&bytes),
            (_, Ok(text)) => text.into(),
            (_, Err(_)) => json!({ "hex": format_hex(&bytes) }),
        };
        Ok(Generated { json, is_set: length > 0 })
    }

    /// Returns `length` bytes, which are valid UTF-8 unless `is_binary`.
    pub(super) fn generate_bytes(
        &mut self,
        length: usize,
        is_binary: bool,
        allows_nul: bool,
    ) -> Vec<u8> {
        let mut random = self.random.fork();
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let unusual = random.choose(&UNUSUAL_CHARACTERS[usize::from(!allows_nul)..]);
            match unusual.filter(|text| bytes.len() + text.len() <= length) {
                // No UTF-8 sequence starts with a continuation byte.
                _ if is_binary && bytes.is_empty() => {
                    bytes.push(random.next_in_range(0x80, 0xbf) as u8)
                }
                _ if is_binary => {
                    bytes.push(random.next_in_range((!allows_nul).into(), 0xff) as u8)
                }
                Some(text) if random.one_in(12) => bytes.extend(text.bytes()),
                _ => bytes.push(random.next_in_range(b'a'.into(), b'z'.into()) as u8),
            }
        }
        bytes
    }

    /// Returns an entry of `table`, or a new entry that the writer will add to it.
    fn generate_reference(&mut self, table: TableId, request: Request) -> Result<Generated> {
        let active = self.tables.get(&table).ok_or("a referenced table is not stored")?;
        // The keys of an index over a span must be distinct, so prefer a new random hash.
        let prefers_new = matches!(active.wire, Wire::Spans { .. }) && !self.random.one_in(8);
        let mut entry = match self.random.choose(&active.entries) {
            Some(entry) if !prefers_new => entry.clone(),
            _ => {
                // The entry is stored in the table, so it adds no size or coverage here.
                let (progress, added_count) = (self.progress, self.coverage.added_count());
                self.progress.extension = None;
                let request =
                    Request { shape: &Shape::String, number: None, route: None, ..request };
                let entry = self.generate_element(active.wire, request)?;
                self.progress = progress;
                self.coverage.roll_back(added_count);
                entry
            }
        };
        // Each reference copies its entry into the JSON.
        self.spend_budget(entry.json.to_string().len() as u64 / 4)?;
        entry.is_set |= self.spec[table].entry.is_some();
        Ok(entry)
    }

    fn choose_length(&mut self, wire: &Wire, request: Request) -> u64 {
        let minimum = u64::from(request.route.is_some());
        let form = wire.record_form();
        let recursion = form.map_or(0, |form| self.count_open(Owner::Form(form)));
        if minimum == 0 && self.should_cover(request.to_feature(ValueClass::EmptyList)) {
            0
        } else if recursion > 2
            || form.is_some() && self.progress.record_count > RECORDS_PER_SCALE * self.scale
        {
            minimum
        } else if form.is_none() && self.scale == super::MAX_SCALE && self.random.one_in(128) {
            *self.random.choose(&BOUNDARY_LENGTHS).unwrap_or(&1)
        } else if self.scale == 0 || self.random.one_in(8) {
            minimum
        } else {
            self.random.next_in_range(1, (self.scale >> recursion).max(1))
        }
    }

    fn generate_list(&mut self, wire: &'a Wire, request: Request) -> Result<Generated> {
        let extent = if let Wire::List { count, .. } = wire { count } else { &Extent::End };
        let maximum = get_extent_maximum(extent);
        let (length, extension) = match extent {
            Extent::Fixed(length) => (*length, 0),
            _ => (self.choose_length(wire, request).min(maximum), self.take_extension()),
        };
        // An extension can lengthen a ULEB128 prefix, so its size is corrected after the elements.
        let start = self.progress.offset;
        self.advance_by_prefix(extent, length)?;
        let prefix_size = self.progress.offset - start;
        if let Wire::Spans { count, spans, .. } = wire {
            spans.iter().try_for_each(|_| self.advance_by_integer(*count, 0))?;
        }
        let later_request = Request { number: None, route: None, ..request };
        let mut elements = Vec::new();
        for index in 0..length {
            self.spend_budget(1)?;
            elements.push(
                self.generate_element(wire, if index == 0 { request } else { later_request })?,
            );
        }
        let end = self.progress.offset.saturating_add(extension);
        let scale = mem::take(&mut self.scale);
        let mut result = Ok(());
        while result.is_ok() && self.progress.offset < end && (elements.len() as u64) < maximum {
            result =
                self.generate_element(wire, later_request).map(|element| elements.push(element));
        }
        self.scale = scale;
        result?;
        self.progress.offset -= prefix_size;
        self.advance_by_prefix(extent, elements.len() as u64)?;
        if let Wire::List { padded, .. } = wire {
            self.align_to(*padded)?;
        }

        let is_set = !elements.is_empty();
        let class = if is_set { ValueClass::NonEmpty } else { ValueClass::EmptyList };
        self.coverage.add(request.to_feature(class));
        match (request.shape, self.open_owners.first()) {
            (Shape::Table(table), _) => {
                self.tables.insert(*table, ActiveTable { wire, entries: elements.clone() });
            }
            (Shape::Stream(_), owner) => {
                let section = if let Some(Owner::Section(id)) = owner { Some(*id) } else { None };
                self.stream_lengths.insert(section, elements.len() as u64);
            }
            _ => {}
        }
        Ok(Generated { json: elements.into_iter().map(|element| element.json).collect(), is_set })
    }
}
