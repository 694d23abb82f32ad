//! Strings, lists and windows, with every kind of extent.

file Strings {
    magic "S"
    label_size: size u8
    ended: cstring
    counted: string[uleb32]
    label: string[label_size]
    code: bytes[2]
    rest: bytes[end]
}

file Lists {
    magic "L"
    point_count: count u16be
    pair: list[2] of u8
    words: list[uleb32] of cstring
    points: list[point_count] of Point
    rest: list[end] of u16
}

record Point {
    x: u8
    y: uleb32
}

file Windows {
    magic "W"
    last_size: size u8
    last_end: offset u8
    sized[uleb32] {
        text: string[end]
    }
    sized[u8] unit 4 plus 1 {
        word: cstring
        align 4
    }
    sized[2] { point: Point }
    sized[last_size] { numbers: list[end] of uleb32 }
    sized[last_end] { tail: bytes[end] }
    align 8
}

file Padded {
    magic "P"
    sized[u8] { triples: list[end] of Triple padded 4 }
    after: u8
}

record Triple {
    value: u32
    marks: bytes[2]
}
