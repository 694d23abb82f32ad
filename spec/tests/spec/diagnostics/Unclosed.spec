record Point {
    x: u8

/// A line.
record Line {
    from: Point
