hook md5: digest
record Item {
    magic "I"
    flag wide = 1
    parts: stream of Item
    rows: list[u8] of list[u8] of u8
    name: hash md5 u64
    words: list[u8] of u32 padded 4
    last: offset u8
    sized[last] { a: u8 }
    sized[end] { b: u8 }
    sized[4] unit 2 { c: u8 }
}
file Items {
    blocks[u8] tag u8 size u8 {}
}
