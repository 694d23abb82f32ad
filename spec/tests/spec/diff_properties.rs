//! Property tests on random specs: `diff` must accept a refactoring, and must report a break if the
//! two specs read different integer widths from the same input.

use std::collections::HashMap;

use sampleprof_spec::ir::Spec;
use sampleprof_spec::plan::{Condition, Step, Wire};

use crate::compile_spec;
use crate::diff::diff_specs;

const SEED_COUNT: u64 = 300;

/// A linear congruential generator.
struct Rng(u64);

impl Rng {
    fn next_below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

/// Generates a spec. `layout_rng` alone determines its encoding, except for one mutation.
struct SpecGenerator {
    layout_rng: Rng,
    /// Determines the names, the record boundaries and the order of branches.
    style_rng: Rng,
    /// The one-based number of the `choose_index` call whose result is changed, if any. Each call
    /// chooses an integer width, a tested field or a compared value.
    mutated_choice: Option<usize>,
    choice_count: usize,
    name_count: usize,
    records: String,
}

impl SpecGenerator {
    fn generate_spec(layout_seed: u64, style_seed: u64, mutated_choice: Option<usize>) -> String {
        let mut generator = SpecGenerator {
            layout_rng: Rng(layout_seed),
            style_rng: Rng(style_seed),
            mutated_choice,
            choice_count: 0,
            name_count: 0,
            records: String::new(),
        };
        let body = generator.generate_body(0);
        format!("file F {{\n{body}}}\n{}", generator.records)
    }

    fn choose_index(&mut self, bound: usize) -> usize {
        self.choice_count += 1;
        let mutation = usize::from(self.mutated_choice == Some(self.choice_count));
        (self.layout_rng.next_below(bound) + mutation) % bound
    }

    fn generate_name(&mut self) -> String {
        self.name_count += 1;
        format!("{}{}", ["a", "b"][self.style_rng.next_below(2)], self.name_count)
    }

    /// Returns statements that test only their own fields, so they can be extracted to a record.
    fn generate_body(&mut self, depth: usize) -> String {
        let (mut body, mut fields) = (String::new(), Vec::new());
        for _ in 0..=self.layout_rng.next_below(4) {
            let kind = if depth < 3 { self.layout_rng.next_below(4) } else { 0 };
            body += &match kind {
                1 => self.generate_body(depth + 1),
                2 if !fields.is_empty() => {
                    let field = &fields[self.choose_index(fields.len())];
                    let value = self.choose_index(2);
                    let [then, otherwise] = [(); 2].map(|()| self.generate_body(depth + 1));
                    if self.style_rng.next_below(2) == 0 {
                        format!("if {field} == {value} {{\n{then}}} else {{\n{otherwise}}}\n")
                    } else {
                        format!("if {field} != {value} {{\n{otherwise}}} else {{\n{then}}}\n")
                    }
                }
                _ => {
                    let (name, wire) = (self.generate_name(), ["u8", "u16"][self.choose_index(2)]);
                    fields.push(name.clone());
                    format!("{name}: {wire}\n")
                }
            };
        }
        let name = self.generate_name();
        if self.style_rng.next_below(2) == 0 {
            return body;
        }
        self.records += &format!("record R{name} {{\n{body}}}\n");
        format!("{name}: R{name}\n")
    }
}

/// Appends the width of each integer that `steps` read. Bit N of `input` is used as the value, 0 or
/// 1, of the Nth integer.
fn trace_steps(
    spec: &Spec,
    steps: &[Step],
    input: u64,
    values: &mut HashMap<usize, u64>,
    widths: &mut Vec<u8>,
) {
    for step in steps {
        match step {
            Step::Field { field, wire: Wire::Int { int, .. }, .. } => {
                values.insert(field.0, input >> (widths.len() % 64) & 1);
                widths.push(int.bits);
            }
            Step::Field { wire: Wire::Record(form), .. } => {
                trace_steps(spec, &spec[*form].plan, input, &mut HashMap::new(), widths);
            }
            Step::If { condition, then, otherwise } => {
                let branch = if evaluate_condition(condition, values) { then } else { otherwise };
                trace_steps(spec, branch, input, values, widths);
            }
            other => panic!("the generator emits no {other:?}"),
        }
    }
}

fn evaluate_condition(condition: &Condition, values: &HashMap<usize, u64>) -> bool {
    match condition {
        Condition::Equals(field, value) => values[&field.0] == *value,
        Condition::Not(operand) => !evaluate_condition(operand, values),
        other => panic!("the generator emits no {other:?}"),
    }
}

/// Returns the widths that the spec `text` reads from each of a fixed set of inputs.
fn collect_traces(text: &str) -> Vec<Vec<u8>> {
    let (spec, mut rng) = (compile_spec(text), Rng(0));
    let trace_input = |_| {
        let input = (rng.next_below(1 << 31) as u64) << 31 | rng.next_below(1 << 31) as u64;
        let mut widths = Vec::new();
        trace_steps(&spec, &spec.files[0].plan, input, &mut HashMap::new(), &mut widths);
        widths
    };
    (0..32).map(trace_input).collect()
}

#[test]
fn refactored_spec_is_not_a_break() {
    for seed in 0..SEED_COUNT {
        let [old, new] =
            [1, 2].map(|style| SpecGenerator::generate_spec(seed, seed * 2 + style, None));
        let diff = diff_specs(&old, &new);
        assert!(!diff.is_break(), "seed {seed}:\n{old}\n{new}\n{diff}");
    }
}

#[test]
fn refactored_spec_with_different_encoding_is_a_break() {
    let mut break_count = 0;
    for seed in 0..SEED_COUNT {
        let old = SpecGenerator::generate_spec(seed, seed * 2 + 1, None);
        let new = SpecGenerator::generate_spec(seed, seed * 2 + 2, Some(seed as usize % 8 + 1));
        if collect_traces(&old) != collect_traces(&new) {
            break_count += 1;
            assert!(diff_specs(&old, &new).is_break(), "seed {seed}:\n{old}\n{new}");
        }
    }
    assert!(break_count > SEED_COUNT / 3, "{break_count}");
}
