table names of string
table points of Point
record Point { x: u8 }
file Map {
    names: u8
    points: list[u8] of cstring
}
