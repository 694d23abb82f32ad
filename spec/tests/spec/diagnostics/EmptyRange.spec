versions {
    1
    2
}
record Item {
    month: u8 in 12..1
    never: u8 since 2 until 1
}
