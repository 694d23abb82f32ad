//! Windows, blocks and measures inside each other, and recursive records as table entries.

versions {
    1
    2
}

option terse

table words of string
table shapes of Shape sorted

record Shape {
    kind: u8 in 0..3
    if kind & 1 {
        word: ref words u16
    } else if kind == 2 {
        parts: list[uleb8] of Part
    }
}

record Part as Shape {
    kind: uleb8
    parts: list[u8] of Part if kind != 0 and not terse
    word: ref words if big_endian or since 2
}

record Inner {
    blocks[u8] tag uleb16 size u16 {
        shaped = 300 { shape: ref shapes }
        listed = 0 { numbers: list[end] of u16 padded 2 }
    }
}

record Outer {
    inner_count: count u16 since 2
    sized[u16] unit 2 plus 3 {
        name_size: size u8
        name: string[name_size]
        align 2
    }
    inners: list[inner_count] of Inner since 2
    blocks[u8] tag u8 size uleb32 {
        wrapped = 1 {
            inner: Inner
            align 4
            tail: bytes[end] if not terse
        }
    }
}

file Drawing {
    magic u16 = 0x4e01 either order
    version u16
    words_end: offset u32
    sized[words_end] { words: list[end] of cstring }
    shapes: list[u16] of Shape
    outers: list[u8] of Outer
    favorites: list[end] of ref shapes u8
}
