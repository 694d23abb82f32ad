//! Extra fields: those that a profile handles by a declared rule instead of by dedicated code.
//!
//! [`field_rules`](super::field_rules) declares them. Every function here compiles to nothing for a
//! record that has none.

/// How a profile handles one extra field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FieldRule {
    /// The qualified name in the spec, such as `Line.cycles`.
    pub name: &'static str,
    pub merge: MergeRule,
    pub text: TextRule,
}

/// How the values of records with the same key are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(dead_code, reason = "only the rules of extra fields construct the variants")]
pub(crate) enum MergeRule {
    /// A counter: values are summed, weighted and scaled like sample counts.
    Sum,
    /// The largest value is kept. Weights do not apply.
    Max,
    /// Flags: values are ORed. Weights do not apply.
    BitOr,
}

/// How the text format represents a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(dead_code, reason = "only the rules of extra fields construct the variants")]
pub(crate) enum TextRule {
    /// In a comment after the line of its record, which LLVM skips.
    Comment,
    /// Not at all: writing text omits the field with a warning.
    Omit,
}

/// A record that may have extra fields. A value of 0 is the default, which every format can omit.
pub(crate) trait ExtraFields: Copy {
    /// The rule of each extra field.
    const RULES: &[FieldRule];

    /// The values of the extra fields, in the order of [`RULES`](Self::RULES).
    fn extra_values_mut(&mut self) -> impl Iterator<Item = &mut u64>;

    #[inline]
    fn extra_fields_mut(&mut self) -> impl Iterator<Item = (FieldRule, &mut u64)> {
        Self::RULES.iter().copied().zip(self.extra_values_mut())
    }

    /// The values of the fields whose rule is [`MergeRule::Sum`].
    #[inline]
    fn extra_counters_mut(&mut self) -> impl Iterator<Item = &mut u64> {
        let fields = self.extra_fields_mut();
        fields.filter_map(|(rule, value)| (rule.merge == MergeRule::Sum).then_some(value))
    }

    /// The value of the field `RULES[index]`.
    #[inline]
    fn get_extra_value(mut self, index: usize) -> u64 {
        self.extra_values_mut().nth(index).map_or(0, |value| *value)
    }

    /// Returns this record with the extra fields set to `values`.
    #[inline]
    fn with_extra_values(mut self, values: &[u64]) -> Self {
        self.extra_values_mut().zip(values).for_each(|(field, &value)| *field = value);
        self
    }

    #[inline]
    fn has_extra_values(mut self) -> bool {
        self.extra_values_mut().any(|value| *value != 0)
    }

    #[inline]
    fn has_extra_counts(mut self) -> bool {
        self.extra_counters_mut().any(|count| *count != 0)
    }

    /// Combines the extra fields of `other` into this record. `sum_counts` adds two counters.
    #[inline]
    fn merge_extra_fields(&mut self, mut other: Self, mut sum_counts: impl FnMut([u64; 2]) -> u64) {
        for ((rule, value), &mut other) in self.extra_fields_mut().zip(other.extra_values_mut()) {
            *value = match rule.merge {
                MergeRule::Sum => sum_counts([*value, other]),
                MergeRule::Max => other.max(*value),
                MergeRule::BitOr => other | *value,
            };
        }
    }

    #[inline]
    fn subtract_extra_counts(&mut self, mut other: Self) {
        for (count, other) in self.extra_counters_mut().zip(other.extra_counters_mut()) {
            *count = count.saturating_sub(*other);
        }
    }
}
