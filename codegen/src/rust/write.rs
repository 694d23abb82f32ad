//! Emits a plan as statements that write `row` to `output`.
//!
//! The statements may use `scope` and `arena`, and in a section `directory`, `section_index` and
//! `context`.

use std::collections::BTreeSet;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use sampleprof_spec::ir::{Container, FieldId, Shape, TableId};
use sampleprof_spec::plan::{Block, Extent, Index, IndexEntries, Int, Step, Wire};

use super::expressions::{RowContext, declare_measures, emit_number, emit_number_array};
use super::generator::Generator;
use super::names;
use super::table_lookup::Direction;

impl Generator<'_> {
    /// Emits the writer of `plan`, which belongs to the type or container `type_name`.
    pub(super) fn emit_write_plan(
        &self,
        type_name: &str,
        plan: &[Step],
        row: RowContext,
    ) -> TokenStream {
        let loss_checks = self.emit_loss_checks(type_name, plan, row);
        let measures = declare_measures(plan, &quote!(None));
        // An index needs the encoded stream and its offset.
        let streams = row.fields.iter().filter(|field| matches!(field.shape, Shape::Stream(_)));
        let streams = streams.map(|field| {
            let (written, stream) =
                (names::written_stream_local(&field.name), self.emit_type(&field.shape));
            quote!(let mut #written: (::std::borrow::Cow<#stream>, u64) = Default::default();)
        });
        // An unsupported version is reported first, because it would make other fields look lost.
        let version_index = plan.iter().position(|step| matches!(step, Step::Version { .. }));
        let (header, body) = plan.split_at(version_index.map_or(0, |index| index + 1));
        let (header, body) = (self.emit_write_steps(header, row), self.emit_write_steps(body, row));
        quote!(#measures #(#streams)* #header #loss_checks #body)
    }

    fn emit_write_steps(&self, steps: &[Step], row: RowContext) -> TokenStream {
        steps.iter().map(|step| self.emit_write_step(step, row)).collect()
    }

    fn emit_write_step(&self, step: &Step, row: RowContext) -> TokenStream {
        match step {
            Step::Magic { bytes, swapped: None } => {
                let magic = Literal::byte_string(bytes);
                quote!(output.write_bytes(#magic);)
            }
            Step::Magic { bytes, swapped: Some((swapped, switch)) } => {
                let (little, big) = (Literal::byte_string(bytes), Literal::byte_string(swapped));
                let big_endian = self.emit_switch(*switch);
                quote!(output.write_bytes(if #big_endian { #big } else { #little });)
            }
            Step::Version { int, accepted } => {
                let (int, accepted) = (self.emit_int(*int), emit_number_array(accepted));
                quote!(output.write_version(#int, &#accepted, scope.version)?;)
            }
            Step::Constant { int, value, .. } => {
                let (int, value) = (self.emit_int(*int), emit_number(*value));
                quote!(output.write_uint(#int, #value)?;)
            }
            Step::Field { field, wire, .. } => self.emit_write_field(*field, wire, row),
            Step::Measure { name, int, .. } => {
                let (measure, int) = (names::measure_local(name), self.emit_int(*int));
                quote!(#measure = Some(output.reserve_fixup(#int));)
            }
            Step::If { condition, then, otherwise } => {
                self.emit_if((condition, then, otherwise), row, |steps| {
                    self.emit_write_steps(steps, row)
                })
            }
            Step::Sized { size, unit, plus, steps } => {
                let scale = ((*unit, *plus) != (1, 0)).then(|| {
                    let (unit, plus) = (emit_number(*unit), emit_number(*plus));
                    quote!(let size = output.encode_size(size, #unit, #plus)?;)
                });
                self.emit_write_window(size, scale, steps, row)
            }
            Step::Align(alignment) => {
                let alignment = emit_number(*alignment);
                quote!(output.write_padding(#alignment);)
            }
            Step::Blocks { count, tag, size, blocks } => {
                self.emit_write_blocks([*count, *tag, *size], blocks, row)
            }
            Step::Index(index) => self.emit_write_index(index, row),
            Step::Directory => {
                let spans = self.emit_header_span_update(row);
                let scope = (!spans.is_empty()).then(|| quote!(let scope = &mut { *scope };));
                quote!(#scope #spans row.directory.write(scope, output)?;)
            }
        }
    }

    fn emit_write_field(&self, id: FieldId, wire: &Wire, row: RowContext) -> TokenStream {
        let (field, name) = (&row.fields[id.0], row.field_ident(id));
        let label = &field.name;
        let value = quote!(row.#name);
        match &field.shape {
            Shape::Stream(_) => {
                let written = names::written_stream_local(label);
                quote! {
                    #written.1 = output.offset();
                    #written.0 = #value.write(#label, scope, output)?;
                }
            }
            Shape::Table(table) => {
                let numbering =
                    self.emit_numbering(*table, &name, Some(wire), &quote!(output.tables()));
                let context = quote!(.within(#label));
                let write = match self.spec[*table].entry {
                    Some(_) => self.emit_write_record_table(wire, &value, &context),
                    None => self.emit_write_name_table(*table, wire, &value, &context),
                };
                let marker = self.emit_table_path(*table);
                quote! {
                    let numbering = #numbering;
                    #write
                    output.insert_table::<#marker>(numbering);
                }
            }
            shape => self.emit_write_value(wire, shape, &value, &quote!(.within(#label))),
        }
    }

    /// Emits statements that write `value`. `context` adds the field name to an error.
    fn emit_write_value(
        &self,
        wire: &Wire,
        shape: &Shape,
        value: &TokenStream,
        context: &TokenStream,
    ) -> TokenStream {
        match wire {
            Wire::Int { int, range } => {
                let int = self.emit_int(*int);
                let value = match shape {
                    Shape::Int(64) => value.clone(),
                    _ => quote!(#value.into()),
                };
                match range.map(|(minimum, maximum)| (emit_number(minimum), emit_number(maximum))) {
                    Some((minimum, maximum)) => {
                        quote!(output.write_uint_in_range(#int, #minimum, #maximum, #value) #context?;)
                    }
                    None => quote!(output.write_uint(#int, #value) #context?;),
                }
            }
            Wire::CString | Wire::Bytes(_) => {
                let write = self.emit_write_bytes(wire, context);
                quote!(let bytes = #value.try_resolve(arena) #context?; #write)
            }
            Wire::Ref { int, .. } => {
                let int = self.emit_int(*int);
                quote!(output.write_reference(#int, #value) #context?;)
            }
            Wire::Record(form) => {
                let form = self.emit_form_path(*form);
                quote!(#form::write(&#value, scope, arena, output) #context?;)
            }
            Wire::List { .. } => self.emit_write_list(wire, shape, value, context),
            Wire::Hash { .. } | Wire::Spans { .. } | Wire::Stream(_) => {
                unreachable!("hashes, spans and streams occur only as fields of a container")
            }
        }
    }

    /// Emits statements that write the list `value`.
    fn emit_write_list(
        &self,
        wire: &Wire,
        shape: &Shape,
        value: &TokenStream,
        context: &TokenStream,
    ) -> TokenStream {
        let Wire::List { count, element, padded, .. } = wire else {
            unreachable!("the caller passes the wire of a list");
        };
        let count = self.emit_write_extent(count, &quote!(elements.len() as u64), context);
        let write_element = match (&**element, shape) {
            (Wire::Record(form), _) => {
                let form = self.emit_form_path(*form);
                quote!(|output, row| #form::write(row, scope, arena, output))
            }
            (element, Shape::List(shape)) => {
                let write = self.emit_write_value(element, shape, &quote!(element), &quote!());
                quote!(|output, &element| { #write Ok(()) })
            }
            _ => unreachable!("the shape of a list wire is a list"),
        };
        let method =
            if self.is_nested(element) { quote!(write_each_nested) } else { quote!(write_each) };
        let padding = self.emit_padding(*padded);
        quote! {
            let elements: &[_] = output.resolve_list(#value, arena) #context?;
            #count
            output.#method(elements, #[inline(always)] #write_element) #context?;
            #padding
        }
    }

    /// Emits statements that write the local `bytes`.
    fn emit_write_bytes(&self, wire: &Wire, context: &TokenStream) -> TokenStream {
        match wire {
            Wire::Bytes(extent) => {
                let size = self.emit_write_extent(extent, &quote!(bytes.len() as u64), context);
                quote!(#size output.write_bytes(bytes);)
            }
            _ => quote!(output.write_cstring(bytes) #context?;),
        }
    }

    /// Emits statements that write the table of records `value` in the order of `numbering`.
    fn emit_write_record_table(
        &self,
        wire: &Wire,
        value: &TokenStream,
        context: &TokenStream,
    ) -> TokenStream {
        let (Wire::List { count, padded, .. }, Some(form)) = (wire, wire.record_form()) else {
            unreachable!("the wire of a table of records is a list of records");
        };
        let length = quote!(numbering.count_entries(rows) as u64);
        let count = self.emit_write_extent(count, &length, context);
        let (form, padding) = (self.emit_form_path(form), self.emit_padding(*padded));
        quote! {
            let rows = #value.try_resolve(arena) #context?;
            #count
            output.write_table_rows(&numbering, rows, arena, |output, row, arena| #form::write(row, scope, arena, output)) #context?;
            #padding
        }
    }

    /// Emits statements that write the table of strings `value` in the order of `numbering`.
    fn emit_write_name_table(
        &self,
        table: TableId,
        wire: &Wire,
        value: &TokenStream,
        context: &TokenStream,
    ) -> TokenStream {
        let (count, element, padded, order) = match wire {
            Wire::List { count, element, padded, order } => (count, &**element, *padded, *order),
            Wire::Spans { count, spans, .. } => {
                let (count, spans) = (self.emit_int(*count), emit_number(spans.len() as u64));
                return quote!(#value.arrange_entries(&numbering).write_spans(output, #spans, Some(#count)) #context?;);
            }
            _ => unreachable!("the wire of a table is a list or spans"),
        };
        let mut entries = quote!(#value.arrange_entries(&numbering));
        let write = match (element, order) {
            (Wire::Hash { hook, .. }, Some(order)) => {
                if !self.spec[table].referenced {
                    let (hook, order) = (self.emit_hook_path(*hook), self.emit_order(order));
                    entries = quote!(#entries.to_searchable(#hook::digest, #order));
                }
                quote!(entries.write_spans(output, 1, None))
            }
            (Wire::Hash { hook, int }, None) => {
                let (hook, int) = (self.emit_hook_path(*hook), self.emit_int(*int));
                quote!(output.write_each(entries.digests(#hook::digest), |output, hash| output.write_uint(#int, hash)))
            }
            (Wire::CString, _) => quote!(entries.write_cstrings(output)),
            _ => {
                let write_element = self.emit_write_bytes(element, &quote!());
                quote!(output.write_each(entries.strings() #context?, |output, bytes| { #write_element Ok(()) }))
            }
        };
        let count = self.emit_write_extent(count, &quote!(entries.len() as u64), context);
        let padding = self.emit_padding(padded);
        quote! {
            let entries = #entries;
            output.check_list_length(entries.len()) #context?;
            #count
            #write #context?;
            #padding
        }
    }

    fn emit_padding(&self, padded: u64) -> Option<TokenStream> {
        let alignment = emit_number(padded);
        (padded > 1).then(|| quote!(output.write_padding(#alignment);))
    }

    /// Emits statements that store `length`, or check it if `extent` is fixed.
    fn emit_write_extent(
        &self,
        extent: &Extent,
        length: &TokenStream,
        context: &TokenStream,
    ) -> TokenStream {
        match extent {
            Extent::Prefix(int) => {
                let int = self.emit_int(*int);
                quote!(output.write_uint(#int, #length) #context?;)
            }
            Extent::Fixed(expected) => {
                let expected = emit_number(*expected);
                quote!(output.check_length(#expected, #length) #context?;)
            }
            Extent::Measured { name, .. } => {
                let measure = names::measure_local(name);
                quote!(output.apply_fixup(#measure, #length).within(#name)?;)
            }
            Extent::UpTo { name, .. } => {
                let measure = names::measure_local(name);
                quote!(output.apply_fixup(#measure, output.offset()).within(#name)?;)
            }
            Extent::End => quote!(),
        }
    }

    /// Emits a sized window. An index may use file offsets, so the offset of a stream inside the
    /// window must account for the size prefix.
    fn emit_write_window(
        &self,
        extent: &Extent,
        scale: Option<TokenStream>,
        steps: &[Step],
        row: RowContext,
    ) -> TokenStream {
        let body = self.emit_write_steps(steps, row);
        let window = quote! {
            let (window, size) = output.write_window(|output| { #body Ok(()) })?;
            #scale
        };
        let Extent::Prefix(prefix) = *extent else {
            let size = self.emit_write_extent(extent, &quote!(size), &quote!());
            return quote!(#window #size);
        };
        let int = self.emit_int(prefix);
        let streams: BTreeSet<_> = Step::stored_fields(steps)
            .filter(|(_, wire)| matches!(wire, Wire::Stream(_)))
            .map(|(field, _)| names::written_stream_local(&row.fields[field.0].name))
            .collect();
        match prefix.fixed_width() {
            _ if streams.is_empty() => quote!(#window output.insert_prefix(window, #int, size)?;),
            Some(_) => quote! {
                let prefix = output.reserve_fixup(#int);
                #window
                output.apply_fixup(Some(prefix), size)?;
            },
            // Another branch may have written the stream before this window.
            None => quote! {
                let start = output.offset();
                #window
                let end = output.offset();
                output.insert_prefix(window, #int, size)?;
                #(if #streams.1 >= start { #streams.1 += output.offset() - end; })*
            },
        }
    }

    fn emit_write_blocks(
        &self,
        [count, tag, size]: [Int; 3],
        blocks: &[Block],
        row: RowContext,
    ) -> TokenStream {
        let is_present = blocks.iter().map(|block| self.emit_presence_test(block, row));
        let written = blocks.iter().enumerate().map(|(block_index, block)| {
            let int = self.emit_int(tag);
            let number = emit_number(block.tag);
            let block_index = emit_number(block_index as u64);
            let window = self.emit_write_window(&Extent::Prefix(size), None, &block.steps, row);
            quote!(if is_present[#block_index] { output.write_uint(#int, #number)?; #window })
        });
        let (count, known) = (self.emit_int(count), emit_number(blocks.len() as u64));
        quote!({
            let is_present: [bool; #known] = [#(#is_present),*];
            output.write_uint(#count, is_present.into_iter().map(u64::from).sum())?;
            #(#written)*
        })
    }

    /// Emits a statement that sets `stream` to the encoded field `stream` of the section of kind
    /// `content` that the current section is paired with.
    fn emit_indexed_stream(&self, content: &Container, stream: FieldId) -> TokenStream {
        let row = RowContext::new(content);
        let section = names::type_ident(&content.name);
        let (name, label) = (row.field_ident(stream), &content.fields[stream.0].name);
        let is_stored = self.emit_storage_test(stream, &content.plan, row);
        let tables = content.fields[..stream.0].iter().filter_map(|field| match field.shape {
            Shape::Table(table) => Some(emit_number(table.0 as u64)),
            _ => None,
        });
        quote! {
            let stream = directory.encode_indexed_stream(
                section_index,
                context,
                output,
                #label,
                &[#(#tables),*],
                |row: &section::#section, scope| (#is_stored).then_some(&row.#name),
            )?;
        }
    }

    fn emit_write_index(&self, index: &Index, row: RowContext) -> TokenStream {
        let (form, key_form) =
            (self.emit_form_path(index.form), self.emit_form_path(index.key_form));
        let key_of = self.emit_key_closure(index);
        let stream = match index.section {
            Some(section) => self.emit_indexed_stream(&self.spec[section].content, index.stream),
            None => {
                let written = names::written_stream_local(&row.fields[index.stream.0].name);
                quote!(let (stream, start) = (&#written.0, #written.1);)
            }
        };
        let lead = index.lead.map(|lead| self.emit_form_path(lead));
        let lead = lead.map(|lead| quote!(.skip_prefix::<#form, #lead>(&stream)?));
        let (update_base, base) = (index.from_file)
            .then(|| {
                let base = names::stream_base_local(&row.fields[index.stream.0].name);
                (quote!(#base = start.max(#base);), quote!(.with_base(#base)))
            })
            .unzip();
        let marker = self.emit_table_path(index.table);
        let write = match index.entries {
            IndexEntries::Pairs { count, key, sorted } => {
                let ints = self.emit_int_array([count, key, index.offset]);
                let sorted = sorted.then(|| quote!(.sorted_by_key()));
                quote!(#sorted.write_pairs(output, #ints))
            }
            IndexEntries::Parallel { absent } => {
                let keys = self.emit_parallel_keys(index, row, Direction::Write);
                let int = self.emit_int(index.offset);
                let absent = emit_number(absent);
                quote!(.write_parallel::<#marker>(output, #keys, #int, #absent))
            }
        };
        quote! {
            #stream
            #update_base
            codec::IndexBuilder::from_stream::<#form, #key_form, _>(&stream, #key_of)? #lead #base
                .translate_keys::<#marker>(&stream, output).within("index")?
                #write.within("index")?;
        }
    }
}
