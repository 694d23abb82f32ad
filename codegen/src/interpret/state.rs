//! Runs the primitives that reading and writing share on the runtime's [`State`].

pub(super) use sampleprof_codec_runtime::codec::program::FieldPath;
use sampleprof_codec_runtime::codec::program::State;
use sampleprof_codec_runtime::codec::{self, Limits};
use sampleprof_spec::ir::{Spec, SwitchId};
use sampleprof_spec::plan::{Encoding, Int};
use sampleprof_spec::program::Primitive;

use super::machine::Arguments;

pub(super) fn create_state(spec: &Spec, limits: Limits, options: &[SwitchId]) -> State {
    let switches = (0..spec.switches.len()).map(|id| options.contains(&SwitchId(id)));
    State::new(limits, spec.default_version, switches.collect())
}

/// Returns the encoding of `int` in the byte order of the file.
pub(super) fn resolve_int(state: &State, int: Int) -> codec::Int {
    match int.encoding {
        Encoding::Uleb => codec::Int::uleb(int.bits),
        Encoding::Switched(_) => codec::Int::fixed(int.bits, state.is_big_endian),
        encoding => codec::Int::fixed(int.bits, encoding == Encoding::Big),
    }
}

/// Evaluates a shared primitive that has no effect. Returns `None` for any other primitive.
pub(super) fn query_state(
    state: &State,
    primitive: Primitive,
    arguments: &Arguments<'_, '_>,
) -> Option<u64> {
    Some(match primitive {
        Primitive::IsEnabled => state.switches[arguments.numbers[0] as usize].into(),
        Primitive::IsBigEndian => state.is_big_endian.into(),
        Primitive::VersionIn => arguments.constants(0).contains(&state.version).into(),
        Primitive::GetSectionLimit => state.limits.sections as u64,
        Primitive::GetUnpackedLimit => state.limits.unpacked_bytes,
        Primitive::GetGroup => state.group,
        _ => return None,
    })
}

/// Runs a shared primitive that has an effect. An error has no location.
pub(super) fn update_state(
    state: &mut State,
    primitive: Primitive,
    arguments: &Arguments<'_, '_>,
) -> codec::Result<()> {
    let numbers = &arguments.numbers;
    match primitive {
        Primitive::SetSwitch => state.switches[numbers[0] as usize] = numbers[1] != 0,
        Primitive::EnterRecord => state.enter_record()?,
        Primitive::LeaveRecord => state.leave_record(),
        Primitive::LeaveElement => state.path.pop(),
        _ => unreachable!("{primitive:?} is not in this program"),
    }
    Ok(())
}
