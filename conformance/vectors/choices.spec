//! Versions, options, byte orders and conditions.

versions {
    1
    2 default
    3
    7
}

option verbose

file Versioned {
    magic "V"
    version u8
    old: u8 until 1
    middle: u8 since 2 until 3
    if since 7 {
        size: u16
    } else if verbose {
        size: uleb16
        note: cstring
    } else {
        size: u8
    }
}

file Swappable {
    magic u32 = 0x43484f31 either order
    version u16 in 2..3
    follows: u32
    little: u16le
    big: u16be
    marker: u8 if big_endian
    items: list[u16] of Item
}

record Item {
    kind: u8
    bits: u8
    one: u8 if kind == 1
    other: u8 if kind != 1 and bits & 6
    ..Extra
}

group Extra {
    extra: u16 if not (bits & 1 or verbose) and since 3
}
