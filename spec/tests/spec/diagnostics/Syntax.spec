recrod Point {
    x: u8
}

record Line {
    from Point
    to: Point;
    points: list of Point
    width: u8 sinse 2
    größe: u8
    big: u64 = 0x1ffffffffffffffff
    color: u8 /// Red.
    /// Of nothing.
}
}

file Drawing {
    magic "\q"
    magic "open
    index[u8] of lines by from {
        offset u32
    }
}
