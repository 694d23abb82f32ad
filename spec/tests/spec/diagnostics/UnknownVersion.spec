versions {
    1
    2
}
record Item { a: u8 since 3 }
