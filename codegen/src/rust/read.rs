//! Emits a plan as statements that read from `input` into `row`.
//!
//! The statements may use `scope` and `arena`. In a container they may also use `source`, the bytes
//! under `input`, and `is_eager`, which requires decoding streams and sections at once. In a section
//! they may also use `directory` and `section_index`.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{FieldId, Shape};
use sampleprof_spec::plan::{Block, Encoding, Extent, Index, IndexEntries, Int, Step, Wire};

use super::expressions::{RowContext, declare_measures, emit_number, emit_number_array};
use super::generator::Generator;
use super::names;
use super::table_lookup::Direction;

impl Generator<'_> {
    pub(super) fn emit_read_plan(&self, plan: &[Step], row: RowContext) -> TokenStream {
        let measures = declare_measures(plan, &quote!(0));
        let steps = self.emit_read_steps(plan, row);
        quote!(#measures #steps)
    }

    fn emit_read_steps(&self, steps: &[Step], row: RowContext) -> TokenStream {
        steps.iter().map(|step| self.emit_read_step(step, row)).collect()
    }

    fn emit_read_step(&self, step: &Step, row: RowContext) -> TokenStream {
        match step {
            Step::Magic { bytes, swapped: None } => {
                let magic = Literal::byte_string(bytes);
                quote!(input.read_magic(#magic)?;)
            }
            Step::Magic { bytes, swapped: Some((swapped, switch)) } => {
                let (little, big) = (Literal::byte_string(bytes), Literal::byte_string(swapped));
                let big_endian = self.emit_switch(*switch);
                quote! {
                    #big_endian = input.clone().read_magic(#little).is_err_and(|error| error.kind() == codec::ErrorKind::BadMagic);
                    input.read_magic(if #big_endian { #big } else { #little })?;
                }
            }
            Step::Version { int, accepted } => {
                let (int, accepted) = (self.emit_int(*int), emit_number_array(accepted));
                quote!(scope.version = input.read_version(#int, &#accepted)?;)
            }
            Step::Constant { name, int, value, .. } => {
                let (int, value) = (self.emit_int(*int), emit_number(*value));
                quote!(input.read_constant(#int, #value).within(#name)?;)
            }
            Step::Field { field, wire, .. } => self.emit_read_field(*field, wire, row),
            Step::Measure { name, int, .. } => {
                let (measure, int) = (names::measure_local(name), self.emit_int(*int));
                quote!(#measure = input.read_uint(#int).within(#name)?;)
            }
            Step::If { condition, then, otherwise } => {
                self.emit_if((condition, then, otherwise), row, |steps| {
                    self.emit_read_steps(steps, row)
                })
            }
            Step::Sized { size, unit, plus, steps } => {
                let size = self.emit_extent_value(size);
                let scale = ((*unit, *plus) != (1, 0)).then(|| {
                    let (unit, plus) = (emit_number(*unit), emit_number(*plus));
                    quote!(let size = input.decode_size(size, #unit, #plus)?;)
                });
                let steps = self.emit_read_steps(steps, row);
                quote! {
                    let size = #size;
                    #scale
                    input.read_window(size, |input| { #steps Ok(()) })?;
                }
            }
            Step::Align(alignment) => {
                let alignment = emit_number(*alignment);
                quote!(input.skip_padding(#alignment)?;)
            }
            Step::Blocks { count, tag, size, blocks } => {
                self.emit_read_blocks([*count, *tag, *size], blocks, row)
            }
            Step::Index(index) => self.emit_read_index(index, row),
            Step::Directory => {
                let spans = self.emit_header_span_update(row);
                quote! {
                    #spans
                    row.directory = codec::Directory::read(input, source, scope, is_eager).within("directory")?;
                    if is_eager { row.directory.decode_all()?; }
                }
            }
        }
    }

    fn emit_read_field(&self, id: FieldId, wire: &Wire, row: RowContext) -> TokenStream {
        let (field, name) = (&row.fields[id.0], row.field_ident(id));
        let label = &field.name;
        let value = match &field.shape {
            Shape::Table(table) if self.spec[*table].entry.is_none() => {
                self.emit_read_name_table(wire)
            }
            shape => self.emit_read_value(wire, shape),
        };
        let epilogue = match field.shape {
            Shape::Table(table) => {
                let length = self.emit_table_length(table);
                quote!(#length = row.#name.len() as u32;)
            }
            Shape::Stream(_) => quote!(if is_eager { row.#name.check_records().within(#label)?; }),
            _ => quote!(),
        };
        quote!(row.#name = #value.within(#label)?; #epilogue)
    }

    /// Emits an expression that reads a value and returns a `Result`.
    fn emit_read_value(&self, wire: &Wire, shape: &Shape) -> TokenStream {
        match wire {
            Wire::Int { int, range } => {
                let int = self.emit_int(*int);
                let read = match range
                    .map(|(minimum, maximum)| (emit_number(minimum), emit_number(maximum)))
                {
                    Some((minimum, maximum)) => {
                        quote!(input.read_uint_in_range(#int, #minimum, #maximum))
                    }
                    None => quote!(input.read_uint(#int)),
                };
                let value_type = self.emit_type(shape);
                match shape {
                    Shape::Int(64) => read,
                    _ => quote!(#read.map(|number| number as #value_type)),
                }
            }
            Wire::CString | Wire::Bytes(_) => {
                let bytes = self.emit_read_bytes(wire);
                quote!(#bytes.and_then(|bytes| input.copy_to_arena(bytes, arena)))
            }
            Wire::Ref { table, int } => {
                let (int, length) = (self.emit_int(*int), self.emit_table_length(*table));
                quote!(input.read_reference(#int, #length))
            }
            Wire::Record(form) => {
                let form = self.emit_form_path(*form);
                quote!(#form::read(input, scope, arena))
            }
            Wire::List { count, element, padded, .. } => {
                let list = if self.is_nested(element) {
                    quote!(read_nested_list)
                } else {
                    quote!(read_list)
                };
                let element_shape = match shape {
                    Shape::List(element) => element,
                    table => table,
                };
                let count = self.emit_count(count, *padded);
                let element = self.emit_read_value(element, element_shape);
                quote!(input.#list(#count, arena, #[inline(always)] |input, arena| #element))
            }
            Wire::Stream(_) => quote!(codec::Stream::read(input, source, scope)),
            Wire::Hash { .. } | Wire::Spans { .. } => {
                unreachable!("hashes and spans occur only in a table of strings")
            }
        }
    }

    fn emit_read_bytes(&self, wire: &Wire) -> TokenStream {
        match wire {
            Wire::Bytes(extent) => {
                let count = self.emit_count(extent, 1);
                quote!(input.read_counted_bytes(#count))
            }
            _ => quote!(input.read_cstring()),
        }
    }

    /// Emits an expression that reads a table of strings and returns a `Result`.
    fn emit_read_name_table(&self, wire: &Wire) -> TokenStream {
        const U64_LE: Int = Int { bits: 64, encoding: Encoding::Little };
        let read_hashes_in_place = |counts, order: Option<_>| {
            let order = order.map(|order| self.emit_order(order));
            let order = order.map_or(quote!(None), |order| quote!(Some(#order)));
            quote!(codec::NameTable::read_hashes(input, source, &#counts, #order))
        };
        match wire {
            Wire::Spans { count, order, spans, .. } => {
                let count = self.emit_count(&Extent::Prefix(*count), 1);
                let spans = emit_number(spans.len() as u64);
                read_hashes_in_place(quote!([#count; #spans]), Some(*order))
            }
            Wire::List { count, element, padded, order } => {
                let count = self.emit_count(count, *padded);
                let entry = match **element {
                    Wire::CString => {
                        return quote!(codec::NameTable::read_cstrings(input, source, #count));
                    }
                    Wire::Hash { int: U64_LE, .. } if *padded == 1 => {
                        return read_hashes_in_place(quote!([#count]), *order);
                    }
                    Wire::Hash { int, .. } => {
                        let int = self.emit_int(int);
                        quote!(input.read_uint(#int).map(codec::Name::Hash))
                    }
                    _ => {
                        let bytes = self.emit_read_bytes(element);
                        quote!(#bytes.map(codec::Name::Text))
                    }
                };
                quote!(codec::NameTable::read_each(input, #count, |input| #entry))
            }
            _ => unreachable!("the wire of a table is a list or spans"),
        }
    }

    fn emit_count(&self, extent: &Extent, padded: u64) -> TokenStream {
        match extent {
            Extent::Prefix(int) => {
                let int = self.emit_int(*int);
                quote!(codec::Count::Prefix(#int))
            }
            Extent::End => {
                let padded = emit_number(padded);
                quote!(codec::Count::ToEnd { alignment: #padded })
            }
            known => {
                let count = self.emit_extent_value(known);
                quote!(codec::Count::Exactly(#count))
            }
        }
    }

    fn emit_extent_value(&self, extent: &Extent) -> TokenStream {
        match extent {
            Extent::Prefix(int) => {
                let int = self.emit_int(*int);
                quote!(input.read_uint(#int)?)
            }
            Extent::Fixed(size) => {
                let size = emit_number(*size);
                quote!(#size)
            }
            Extent::Measured { name, .. } => {
                let measure = names::measure_local(name);
                quote!(#measure)
            }
            Extent::UpTo { name, .. } => {
                let measure = names::measure_local(name);
                quote!(input.distance_to(#measure)?)
            }
            Extent::End => quote!(input.remaining().len() as u64),
        }
    }

    fn emit_read_blocks(&self, ints: [Int; 3], blocks: &[Block], row: RowContext) -> TokenStream {
        let ints = self.emit_int_array(ints);
        let tags: Vec<_> = blocks.iter().map(|block| emit_number(block.tag)).collect();
        let steps = blocks.iter().map(|block| self.emit_read_steps(&block.steps, row));
        quote! {
            arena.state.skipped_blocks += input.read_blocks(#ints, [#(#tags),*], |input, tag| {
                #(if tag == #tags { #steps })*
                Ok(())
            })?;
        }
    }

    fn emit_read_index(&self, index: &Index, row: RowContext) -> TokenStream {
        let read = match index.entries {
            IndexEntries::Pairs { count, key, .. } => {
                let ints = self.emit_int_array([count, key, index.offset]);
                let length = self.emit_table_length(index.table);
                quote!(read_pairs(input, #ints, #length))
            }
            IndexEntries::Parallel { absent } => {
                let keys = self.emit_parallel_keys(index, row, Direction::Read);
                let int = self.emit_int(index.offset);
                let absent = emit_number(absent);
                quote!(read_parallel(input, source, #keys, #int, #absent))
            }
        };
        quote!(row.index = codec::Index::#read.within("index")?;)
    }
}
