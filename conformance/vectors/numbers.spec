//! Numbers, constants and magics.

file Fixed {
    magic "N\0\x01"
    byte: u8
    short: u16
    word: u32
    wide: u64
    big_short: u16be
    big_word: u32be
    big_wide: u64be
}

file Varints {
    magic u16be = 0x5601
    tiny: uleb8
    short: uleb16
    word: uleb32
    wide: uleb64
}

file Guarded {
    magic uleb32 = 300
    seal: u16be = 0xcafe
    month: u8 in 1..12
    year: uleb32 in 1970..2100
}
