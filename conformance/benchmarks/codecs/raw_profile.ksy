# Version 103 of the raw format, as a user of Kaitai Struct would describe it.
meta:
  id: raw_profile
  endian: le
seq:
  - {id: magic, contents: [0xff, 0xe5, 0xd0, 0xb1, 0xf4, 0xc9, 0x94, 0xa8, 0x53, 0x67]}
  - {id: summary, type: uleb, repeat: expr, repeat-expr: 5}
  - {id: cutoff_count, type: uleb}
  - {id: cutoffs, type: uleb, repeat: expr, repeat-expr: 3 * cutoff_count.value}
  - {id: name_count, type: uleb}
  - {id: names, type: strz, encoding: UTF-8, repeat: expr, repeat-expr: name_count.value}
  - {id: functions, type: function, repeat: eos}
types:
  function:
    seq:
      - {id: head, type: uleb}
      - {id: body, type: body}
  body:
    seq:
      - {id: name, type: uleb}
      - {id: total, type: uleb}
      - {id: line_count, type: uleb}
      - {id: lines, type: line, repeat: expr, repeat-expr: line_count.value}
      - {id: inlinee_count, type: uleb}
      - {id: inlinees, type: inlinee, repeat: expr, repeat-expr: inlinee_count.value}
  line:
    seq:
      - {id: line, type: uleb}
      - {id: discriminator, type: uleb}
      - {id: count, type: uleb}
      - {id: target_count, type: uleb}
      - {id: targets, type: target, repeat: expr, repeat-expr: target_count.value}
  target:
    seq:
      - {id: name, type: uleb}
      - {id: count, type: uleb}
  inlinee:
    seq:
      - {id: line, type: uleb}
      - {id: discriminator, type: uleb}
      - {id: body, type: body}
  # Creates one object for most numbers. A type for each 7-bit group would create at least two.
  uleb:
    seq:
      - {id: low, type: u1}
      - {id: rest, type: uleb, if: low >= 0x80}
    instances:
      value:
        value: '(low < 0x80 ? low : (low & 0x7f) | (rest.value.as<u8> << 7)).as<u8>'
