record Point {
    x: uleb
    y: u23
    z: i32 = 0
}
record Line { points: list[u8] of point }
record Short as Line { n: u8 }
record Shorter as Short { n: u8 }
